"""Times a quiet tenant's calls, in turns alone and beside each kind of neighbour. Started by run.sh."""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from over_stdio import request

ADDRESS, METRICS, WORK, ROUNDS = sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])
CALLS_PER_TURN = 1000
# The mean pause between the quiet tenant's calls, in seconds.
PAUSE = 0.004
# Twice a tenant's default concurrent_calls.
NEIGHBOUR_CONNECTIONS = 64
COUNT = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000000) SELECT count(*) FROM n"


@dataclass
class Neighbour:
    name: str
    # With none, it has no token and guesses.
    tenant: str | None
    database: str
    sql: str

    def refusals(self) -> float:
        limited = f'call_errors_total{{tenant="{self.tenant}",tool="query_database",code="rate_limited"}}'
        return metric(limited if self.tenant else 'auth_refusals_total{reason="limited"}')


NEIGHBOURS = [
    Neighbour("slow Postgres queries", "slow", "postgres", "SELECT pg_sleep(2)"),
    Neighbour("CPU-bound SQLite queries", "slow", "sqlite", COUNT),
    Neighbour("900 kB statements", "slow", "postgres", f"SELECT {'a,' * 450_000} nextval('s')"),
    Neighbour("calls past its rate", "eager", "postgres", "SELECT 1"),
    Neighbour("wrong tokens", None, "postgres", "SELECT 1"),
]


def metric(series: str) -> float:
    with closing(HTTPConnection(METRICS)) as connection:
        connection.request("GET", "/metrics")
        found = re.search(rf"^lookout_{re.escape(series)} (.+)$", connection.getresponse().read().decode(), re.M)
    return float(found[1]) if found else 0


def headers(tenant: str | None) -> dict[str, str]:
    token = (WORK / f"{tenant}.token").read_text().strip() if tenant else "lk_" + "0" * 64
    return {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": "2025-11-25",
    }


def query(database: str, sql: str) -> str:
    return request("query_database", {"database": database, "sql": sql})


def time_calls() -> list[float]:
    """Looks up random rows and checks each answer. Gives the times in milliseconds."""
    times, sent = [], headers("quiet")
    with closing(HTTPConnection(ADDRESS)) as connection:
        for _ in range(CALLS_PER_TURN):
            row = random.randint(1, 10000)
            body = query("shop", f"SELECT item FROM orders WHERE id = {row}").encode()
            started = time.perf_counter()
            connection.request("POST", "/mcp", body, sent)
            answer = connection.getresponse().read()
            times.append((time.perf_counter() - started) * 1000)
            assert json.loads(answer)["result"]["content"][0]["text"].startswith(f"item\nitem {row}\n"), answer
            time.sleep(random.expovariate(1 / PAUSE))
    return times


@contextmanager
def saturating(neighbour: Neighbour) -> Iterator[None]:
    """Every connection calls again as soon as it is answered. The block starts once some are being refused."""
    script = WORK / "neighbour.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{query(neighbour.database, neighbour.sql)}]==]\n')
    command = ["wrk", "-t1", f"-c{NEIGHBOUR_CONNECTIONS}", "-d120s", "--timeout=60s", f"--script={script}"]
    command += [f"--header={name}: {value}" for name, value in headers(neighbour.tenant).items()]
    before = neighbour.refusals()
    load = subprocess.Popen([*command, f"http://{ADDRESS}/mcp"], stdout=subprocess.DEVNULL)
    try:
        while (at_start := neighbour.refusals()) == before:
            assert load.poll() is None, f"{neighbour.name} never reached a limit"
            time.sleep(0.1)
        yield
        assert load.poll() is None and neighbour.refusals() > at_start, f"{neighbour.name} did not stay at its limit"
    finally:
        load.terminate()
        load.wait()
    while metric(f'calls_running{{tenant="{neighbour.tenant}"}}'):
        time.sleep(0.1)


def percentile(times: list[float], rank: int) -> float:
    return statistics.quantiles(times, n=100)[rank - 1]


def main() -> int:
    time_calls()
    print(f"{'neighbour':26}{'p50 alone':>11}{'beside it':>11}{'p99 alone':>11}{'beside it':>11}{'ratio':>8}")
    ratios = []
    for neighbour in NEIGHBOURS:
        alone: list[float] = []
        beside: list[float] = []
        for _ in range(ROUNDS):
            alone += time_calls()
            with saturating(neighbour):
                beside += time_calls()
        ratios.append(percentile(beside, 99) / percentile(alone, 99))
        figures = "".join(f"{percentile(times, rank):8.2f} ms" for rank in (50, 99) for times in (alone, beside))
        print(f"{neighbour.name:26}{figures}{ratios[-1]:8.2f}", flush=True)
    return int(max(ratios) > 2)


sys.exit(main())
