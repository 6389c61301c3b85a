"""Times each tool over HTTP and stdio, each console page and each command, on a usual input and on ten times that."""

import itertools
import json
import subprocess
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import databases
import over_stdio
import servers
import stand_ins
from databases import WORK
from load import milliseconds, print_header, print_row

Call = Callable[[str, dict[str, object]], str]
SCALES = [1, 10]
UNIQUE = itertools.count()


def write_journal(scale: int) -> str:
    folder = WORK / f"journal{scale}"
    folder.mkdir()
    entry = "__REALTIME_TIMESTAMP={}\n__MONOTONIC_TIMESTAMP={}\n_BOOT_ID={}\n_SYSTEMD_UNIT=web.service\nMESSAGE={}\n"
    entries = (
        entry.format(1798800000_000000 + n, n + 1, "a" * 32, stand_ins.log_line(n)) for n in range(10_000 * scale)
    )
    convert = ["/lib/systemd/systemd-journal-remote", "--output", f"{folder}/web.journal", "-"]
    subprocess.run(convert, input="".join(entries), text=True, check=True, capture_output=True)
    return str(folder)


def set_up(scale: int) -> tuple[servers.Program, str]:
    """At scale 1: 100,000 items and log lines, 100 tables, a 100 kB page, and 20 containers, pods and instances."""
    address = stand_ins.start(scale)
    log = WORK / f"app{scale}.log"
    log.write_text("".join(map(stand_ins.log_line, range(100_000 * scale))))
    cluster = {"clusters": [{"name": "c", "cluster": {"server": f"http://{address}"}}], "current-context": "c"}
    context = {
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "users": [{"name": "u", "user": {}}],
    }
    config = f"""
        [tenants.bench]
        limits.{servers.NO_RATE_LIMIT}
        logs.files = ['{log}']
        web.allow_private = ['127.0.0.1/32']
        web.search = [{{ provider = 'searxng', url = 'http://{address}' }}]
        ops.system = true
        ops.units = ['web.service']
        ops.journal_dir = '{write_journal(scale)}'
        ops.containers = ['*']
        ops.docker_host = 'tcp://{address}'
        ops.kubernetes.kubeconfig = '{servers.config_file("kubeconfig", json.dumps(cluster | context))}'
        ops.kubernetes.namespaces = ['shop']
        ops.ec2.regions = ['eu-west-1']
        ops.ec2.endpoint = 'http://{address}'
        ops.ec2.access_key_id = 'dummy'
        ops.ec2.secret_access_key = 'dummy'
    """
    table = (
        "CREATE TABLE t{} (id integer PRIMARY KEY, item integer REFERENCES items (id), email varchar(80), note text);"
    )
    for engine in databases.ENGINES:
        database = databases.create(engine, f"wide{scale}", databases.ITEMS * scale)
        database.run("".join(map(table.format, range(100 * scale))))
        config += f"databases.{engine} = {{ url = '{database.url}', writes = 'rows' }}\n"
    return servers.lookout_with(config, ["bench"], "sql,sql:write,web,logs,ops,admin"), address


def calls(scale: int, address: str) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Each call's label, tool and arguments. `{unique}` in an argument defeats a cache."""
    grouped = "SELECT category, count(*) FROM items GROUP BY category"
    of_a_database: dict[str, dict[str, object]] = {
        "list_tables": {},
        "describe_table": {"table": "items"},
        "sample_rows": {"table": "items"},
        "count_rows": {},
        "query_database": {"sql": "SELECT * FROM items", "limit": 50 * scale},
        "explain_query": {"sql": grouped},
        "db_health": {},
        "run_write": {"sql": f"UPDATE items SET stock = stock + 1 WHERE id <= {100 * scale}"},
        "seed_dummy": {"table": "t0", "count": 100 * scale},
    }
    yield "list_databases", "list_databases", {}
    for (tool, arguments), engine in itertools.product(of_a_database.items(), databases.ENGINES):
        yield f"{tool}, {engine}", tool, arguments | {"database": engine}
    yield "fetch_markdown", "fetch_markdown", {"url": f"http://{address}/guide?{{unique}}"}
    yield "fetch_markdown, cached", "fetch_markdown", {"url": f"http://{address}/guide"}
    yield "search_web, cached", "search_web", {"query": "pools"}
    logs: dict[str, dict[str, object]] = {
        "read_log": {"file_path": str(WORK / f"app{scale}.log")},
        "journal_logs": {},
        "docker_logs": {"container": "web-0"},
        "k8s_logs": {"pod": "web-0"},
    }
    for tool, arguments in logs.items():
        yield tool, tool, arguments
        yield f"{tool}, pattern", tool, arguments | {"pattern": "gateway refused"}
        yield f"{tool}, summary", tool, arguments | {"summary": True}
    for tool in ["system_stats", "docker_ps", "docker_stats", "k8s_pods", "ec2_status"]:
        yield tool, tool, {}


def call_once(call: Call, tool: str, arguments: dict[str, object]) -> str:
    return call(tool, json.loads(json.dumps(arguments).replace("{unique}", str(next(UNIQUE)))))


def time_console(server: servers.Server) -> Iterator[tuple[str, float]]:
    base = f"http://127.0.0.1:{server.port}"
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
    browser.open(f"{base}/sign-in", f"token={server.program.tokens[0]}".encode()).read()

    def open_page(page: str) -> None:
        with browser.open(base + page) as response:
            if not response.read() or response.url != base + page:
                raise RuntimeError(f"{page} was not served")

    for page in ["/connect", "/playground", "/sources", "/activity", "/tokens"]:
        yield f"Console {page}", milliseconds(partial(open_page, page))


def time_commands(lookout: list[str]) -> Iterator[tuple[str, float]]:
    def run(command: str) -> None:
        words = command.replace("NAME", f"member{next(UNIQUE)}").split()
        # `check` fails where systemd does not run, which takes as long.
        subprocess.run([*lookout, *words], check=command != "check", capture_output=True)

    for command in ["check", "token create --name NAME", "token list", "audit", "connect cursor"]:
        yield f"`lookout {command}`", milliseconds(partial(run, command), 3)


def main() -> None:
    times: dict[str, dict[tuple[str, int], float]] = defaultdict(dict)
    for scale in SCALES:
        program, address = set_up(scale)
        program.first_query["database"] = "sqlite"
        lookout = program.command[: program.command.index("serve")]
        with servers.running(program) as server, over_stdio.connect(lookout) as stdio:
            for label, tool, arguments in calls(scale, address):
                for transport, call in [("http", server.call), ("stdio", stdio.call)]:
                    server.connection.close()
                    times[label][transport, scale] = milliseconds(partial(call_once, call, tool, arguments))
            times["Peak memory, MB"]["http", scale] = server.megabytes("VmHWM")
            for _ in range(5000 * scale):
                server.call("query_database", {"database": "sqlite", "sql": "SELECT 1"})
            for label, duration in itertools.chain(time_console(server), time_commands(lookout)):
                times[label]["http", scale] = duration
    print_header("Milliseconds", "Usual", "Ten times", "Usual, stdio", "Ten times, stdio")
    for label, of_label in times.items():
        columns = itertools.product(["http", "stdio"], SCALES)
        print_row(label, *(f"{of_label[column]:,.1f}" if column in of_label else "" for column in columns))


if __name__ == "__main__":
    main()
