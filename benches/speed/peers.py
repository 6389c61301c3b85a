"""Lookout beside MCP Toolbox and DBHub: the same queries on the same database, each server in turn."""

import argparse
import itertools
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field

import databases
import servers
from load import Figures, load, median, print_header, print_row

SERVERS = {"Lookout": servers.lookout, "Toolbox": servers.toolbox, "DBHub": servers.dbhub}
WORKLOADS = {"1 row": 1, "100 rows": 100}
STARTS = 3
WARM_UP_SECONDS = 2
# For the previous server to finish its background work.
SETTLE_SECONDS = 0.2


@dataclass
class Results:
    loads: dict[str, list[Figures]] = field(default_factory=lambda: defaultdict(list))
    starts_ms: list[float] = field(default_factory=list)
    idle_megabytes: list[float] = field(default_factory=list)
    peak_megabytes: float = 0
    answer_bytes: int = 0

    def add_start(self, program: servers.Program) -> None:
        with servers.running(program) as server:
            time.sleep(1)
            self.starts_ms.append(server.start_seconds * 1000)
            self.idle_megabytes.append(server.megabytes())


def measure(engine: str, names: list[str], rounds: int, seconds: int) -> dict[str, Results]:
    """The servers take short turns, so that a machine whose speed drifts treats them alike."""
    database, results = databases.create(engine), {name: Results() for name in names}
    for _, name in itertools.product(range(STARTS), names):
        results[name].add_start(SERVERS[name](database))
    with ExitStack() as stack:
        running = {name: stack.enter_context(servers.running(SERVERS[name](database))) for name in names}
        for workload, rows in WORKLOADS.items():
            for server in running.values():
                load(server, rows, WARM_UP_SECONDS)
            for _, name in itertools.product(range(rounds), names):
                time.sleep(SETTLE_SECONDS)
                results[name].loads[workload].append(load(running[name], rows, seconds))
        for name, server in running.items():
            answer = server.query("SELECT * FROM items WHERE id >= 50000 ORDER BY id LIMIT 100")
            results[name].answer_bytes, results[name].peak_megabytes = len(answer.encode()), server.megabytes("VmHWM")
    return results


def report_speed(results: dict[str, dict[str, Results]]) -> None:
    print_header("Workload", "Server", "Calls a second", "p99, ms", "CPU for a call, µs", "Against the better peer")
    for engine, of_engine in results.items():
        for workload in WORKLOADS:
            figures = {name: median(result.loads[workload]) for name, result in of_engine.items()}
            peers = [each for name, each in figures.items() if name != "Lookout"]
            for name, each in figures.items():
                ratio = ""
                if name == "Lookout" and peers:
                    speed = each.calls_per_second / max(peer.calls_per_second for peer in peers)
                    ratio = f"{speed:.1f}x the calls, {each.p99_ms / min(peer.p99_ms for peer in peers):.2f} of the p99"
                cells = f"{each.calls_per_second:,.0f}", f"{each.p99_ms:.1f}", f"{each.cpu_us:,.0f}"
                print_row(f"{engine}, {workload}", name, *cells, ratio)


def report_footprint(results: dict[str, dict[str, Results]]) -> None:
    print_header("Engine", "Server", "Start to first answer, ms", "Idle, MB", "Peak, MB", "Bytes in 100 rows")
    for engine, of_engine in results.items():
        for name, result in of_engine.items():
            start, idle = statistics.median(result.starts_ms), statistics.median(result.idle_megabytes)
            figures = start, idle, result.peak_megabytes, result.answer_bytes
            print_row(engine, name, *(f"{figure:,.0f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=2, help="of load in a round, after a warm-up")
    parser.add_argument("--engines", nargs="+", choices=databases.ENGINES, default=databases.ENGINES)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    options = parser.parse_args()

    results = {engine: measure(engine, options.servers, options.rounds, options.seconds) for engine in options.engines}
    report_speed(results)
    report_footprint(results)


if __name__ == "__main__":
    main()
