"""The benchmarks' MCP client of a `lookout stdio` process. Linux only."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
SCOPES = "sql,sql:write,web,logs,ops,ops:write"


class ToolError(Exception):
    pass


def request(tool: str, arguments: Mapping[str, object]) -> str:
    params = {"name": tool, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def answer_text(reply: str) -> str:
    """The text that a model would get from a JSON reply or an event stream. A failed call raises."""
    result = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])["result"]
    text = "\n".join(block["text"] for block in result["content"])
    if result.get("isError"):
        raise ToolError(text)
    return text


class Process:
    """What a running program costs."""

    def __init__(self, pid: int) -> None:
        self.pid = pid

    def cpu_seconds(self) -> float:
        """Of all its threads, from the clock that `clock_getcpuclockid` names."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def megabytes(self, figure: str = "VmRSS") -> float:
        """`VmRSS` is the resident memory now, and `VmHWM` its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) * 1024 / 1e6


class Lookout(Process):
    def __init__(self, pid: int, requests: IO[str], replies: IO[str]) -> None:
        super().__init__(pid)
        self.requests, self.replies = requests, replies
        self.exchange(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO}))
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=requests, flush=True)

    def exchange(self, message: str) -> str:
        print(message, file=self.requests, flush=True)
        return self.replies.readline()

    def call(self, tool: str, arguments: Mapping[str, object]) -> str:
        return answer_text(self.exchange(request(tool, arguments)))


@contextmanager
def connect(command: list[str], environment: Mapping[str, str] | None = None) -> Iterator[Lookout]:
    """`command` is the program, with any options that come before `stdio`."""
    command, pipe = [*command, "stdio", "--scopes", SCOPES], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, encoding="utf-8") as process:
        assert process.stdin and process.stdout
        yield Lookout(process.pid, process.stdin, process.stdout)


@contextmanager
def start(program: str | Path, config: str) -> Iterator[Lookout]:
    """With an empty home and store."""
    with tempfile.TemporaryDirectory() as home:
        folders = {"PATH": os.environ["PATH"], "HOME": home, "LOOKOUT_DATA_DIR": home}
        with connect([str(program)], folders | {"LOOKOUT_CONFIG_TOML": config}) as lookout:
            yield lookout
