"""Runs the real `lookout` binary over stdio, against pages that are served from loopback."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import over_stdio
from over_stdio import Lookout, ToolError

CONFIG = """
[tenants.bench.web]
allow_hosts = ["127.0.0.1"]
allow_private = ["127.0.0.1"]
search = []

[tenants.bench.limits]
answer_chars = 40000000
calls_per_minute = 100000000
timeout = "5m"
"""
FOOTER = re.compile(r"\n\n\([^\n]*(?:whole page|JavaScript|not valid)[^\n]*\)\Z")


@contextmanager
def serve(pages: Mapping[str, bytes]) -> Iterator[str]:
    """Serves each page at /NAME, and gives the base URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            page = pages.get(self.path[1:])
            self.send_response(404 if page is None else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def start(binary: Path) -> AbstractContextManager[Lookout]:
    return over_stdio.start(binary, CONFIG)


def fetch(lookout: Lookout, **arguments: object) -> tuple[str, bool]:
    """The answer's text, and whether it is an error."""
    try:
        return lookout.call("fetch_markdown", arguments), False
    except ToolError as error:
        return str(error), True


def markdown(lookout: Lookout, url: str) -> str:
    """All of a page's main content, or nothing if it is refused."""
    text, failed = fetch(lookout, url=url, max_chars=40_000_000)
    return "" if failed else FOOTER.sub("", text)
