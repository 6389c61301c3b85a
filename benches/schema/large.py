"""Times the schema tools over stdio on a schema of 5,000 tables. Started by `run`, which provides the servers."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from over_stdio import Lookout, start

TABLES = 5000
COLUMNS = 20
ROUNDS = 5
# Longer than the second for which a schema is trusted, so that a warm call pays for checking it.
PAUSE_SECONDS = 1.2
CALLS: dict[str, tuple[str, dict[str, str]]] = {
    "list": ("list_tables", {}),
    "search": ("list_tables", {"search": "field_123_"}),
    "describe": ("describe_table", {"table": "table_2500"}),
}


def script() -> str:
    def table(number: int) -> str:
        fields = "".join(f"field_{number % 500}_{column} varchar(40), " for column in range(COLUMNS - 2))
        parent = f"FOREIGN KEY (parent_id) REFERENCES table_{number // 2} (id)"
        return f"CREATE TABLE table_{number} (id integer PRIMARY KEY, parent_id integer, {fields}{parent});\n"

    return "".join(map(table, range(TABLES)))


def feed(command: list[str], sql: str) -> None:
    subprocess.run(command, input=sql, text=True, check=True, stdout=subprocess.DEVNULL)


def create(folder: Path) -> dict[str, str]:
    postgres, mariadb = os.environ["LOOKOUT_TEST_POSTGRES"], os.environ["LOOKOUT_TEST_MARIADB"]
    feed(["psql", "-Xq", f"{postgres}/postgres"], f"CREATE DATABASE large;\n\\c large\n{script()}VACUUM ANALYZE;")
    server = urlsplit(mariadb)
    login = ["-h", "127.0.0.1", "-P", str(server.port), "-u", str(server.username), f"-p{server.password}"]
    feed(["mariadb", "--no-defaults", *login], f"CREATE DATABASE large; USE large;\n{script()}")
    feed(["sqlite3", str(folder / "large.db")], f"BEGIN;\n{script()}COMMIT;")
    return {"postgres": f"{postgres}/large", "mariadb": f"{mariadb}/large", "sqlite": f"sqlite:{folder}/large.db"}


def milliseconds(lookout: Lookout, tool: str, arguments: dict[str, str]) -> float:
    started = time.perf_counter()
    answer = lookout.call(tool, arguments)
    elapsed = time.perf_counter() - started
    assert "table_" in answer, answer[:500]
    return 1000 * elapsed


def measure(program: str, url: str, tool: str, arguments: dict[str, str]) -> list[float]:
    """The first call of a new process, the same call at once, and the same call after a pause."""
    with start(program, f"[tenants.bench.databases.main]\nurl = {json.dumps(url)}") as lookout:
        times = [milliseconds(lookout, tool, arguments) for _ in range(2)]
        time.sleep(PAUSE_SECONDS)
        return [*times, milliseconds(lookout, tool, arguments)]


def report(program: str, urls: dict[str, str]) -> None:
    print(f"Median of {ROUNDS}, in milliseconds\n{'':18}{'cold':>8}{'warm':>8}{'paused':>8}")
    for engine, url in urls.items():
        for name, (tool, arguments) in CALLS.items():
            rounds = [measure(program, url, tool, arguments) for _ in range(ROUNDS)]
            medians = "".join(f"{statistics.median(times):8.1f}" for times in zip(*rounds, strict=True))
            print(f"{engine:9}{name:9}{medians}", flush=True)


if __name__ == "__main__":
    report(sys.argv[1], create(Path(sys.argv[2])))
