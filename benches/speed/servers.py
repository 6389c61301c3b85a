"""Starts Lookout or a peer on loopback, calls it, and reads what it costs."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from databases import WORK, Database
from over_stdio import Process, answer_text, request

PEERS = Path(os.environ["TOOLS"]) / "peers/node_modules"
LOOKOUT = os.environ["LOOKOUT"]
NO_RATE_LIMIT = "calls_per_minute = 1000000000"
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-06-18",
}


@dataclass
class Program:
    """How to start a server. `{port}` in the command is filled in."""

    command: list[str]
    sql_tool: str
    tokens: list[str] = field(default_factory=list)
    first_query: dict[str, object] = field(default_factory=lambda: {"sql": "SELECT 1"})


class Server(Process):
    def __init__(self, program: Program, pid: int, port: int) -> None:
        super().__init__(pid)
        self.program, self.port = program, port
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.start_seconds = 0.0

    def call(self, tool: str, arguments: dict[str, object]) -> str:
        bearer = {"Authorization": f"Bearer {self.program.tokens[0]}"} if self.program.tokens else {}
        self.connection.request("POST", "/mcp", request(tool, arguments).encode(), HEADERS | bearer)
        return answer_text(self.connection.getresponse().read().decode())

    def query(self, sql: str) -> str:
        """On a new connection, since the last one may have timed out."""
        self.connection.close()
        return self.call(self.program.sql_tool, {"sql": sql})


@contextmanager
def running(program: Program) -> Iterator[Server]:
    """Gives the server once it has answered a query."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [word.replace("{port}", str(port)) for word in program.command]
    with (WORK / "server.log").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=WORK, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        server = Server(program, process.pid, port)
        while not server.start_seconds:
            try:
                server.connection.close()
                server.call(program.sql_tool, program.first_query)
                server.start_seconds = time.perf_counter() - started
            except ConnectionError:
                if process.poll() is not None:
                    raise RuntimeError((WORK / "server.log").read_text()) from None
                time.sleep(0.002)
        yield server
    finally:
        process.terminate()
        process.wait()


def config_file(name: str, text: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=WORK)) / name
    path.write_text(text)
    return path


def tenant(name: str, database: Database, more: str = "") -> str:
    """A tenant as shipped, but for its rate limit. `more` continues the database's table."""
    return (
        f"[tenants.{name}.limits]\n{NO_RATE_LIMIT}\n[tenants.{name}.databases.main]\nurl = '{database.url}'\n{more}\n"
    )


def lookout_with(config: str, tenants: list[str], scopes: str = "sql,web,logs,ops") -> Program:
    """With a stored token for each of `tenants`."""
    file = config_file("lookout.toml", config)
    program = [LOOKOUT, "--config", str(file), "--data-dir", str(file.parent / "data")]
    create = [*program, "token", "create", "--name", "bench", "--scopes", scopes, "--tenant"]
    tokens = [subprocess.run([*create, name], capture_output=True, text=True, check=True).stdout for name in tenants]
    serve = [*program, "serve", "--listen", "127.0.0.1:{port}"]
    return Program(serve, "query_database", [token.strip() for token in tokens])


def lookout(database: Database) -> Program:
    return lookout_with(tenant("bench", database), ["bench"])


def toolbox(database: Database) -> Program:
    url = urlsplit(database.url)
    kind = database.engine.replace("mariadb", "mysql")
    source: dict[str, object] = {"kind": kind, "database": str(database.path)}
    if kind != "sqlite":
        source |= {"database": database.name, "host": url.hostname, "port": url.port}
        source |= {"user": url.username, "password": url.password}
    if kind == "postgres":
        source["queryParams"] = {"sslmode": "disable"}
    tool = {"kind": f"{kind}-execute-sql", "source": "main", "description": "Runs SQL"}
    # JSON is also YAML.
    file = config_file("tools.yaml", json.dumps({"sources": {"main": source}, "tools": {"execute_sql": tool}}))
    (binary,) = PEERS.glob("@toolbox-sdk/server-*/bin/toolbox")
    binary.chmod(0o755)
    options = ["--address", "127.0.0.1", "--port", "{port}", "--disable-version-check", "--log-level", "ERROR"]
    return Program([str(binary), "--config", str(file), *options], "execute_sql")


def dbhub(database: Database) -> Program:
    url = database.url.replace("mysql://", "mariadb://")
    tool = "[[tools]]\nname = 'execute_sql'\nsource = 'main'\nreadonly = true\n"
    file = config_file("dbhub.toml", f"[[sources]]\nid = 'main'\ndsn = '{url}'\n{tool}")
    options = ["--transport", "http", "--host", "127.0.0.1", "--port", "{port}", "--config", str(file)]
    return Program(["node", str(PEERS / "@bytebase/dbhub/dist/index.js"), *options], "execute_sql")
