"""Times read_log beside ripgrep on generated logs. Started by `run`.

Each figure is the median of the runs, with the file in the page cache. Lookout's is a whole call over stdio;
ripgrep's is a whole process. Every search has few matches, so both read the whole file.
"""

import argparse
import gzip
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from over_stdio import Lookout, start

START = datetime(2026, 3, 1)
MINUTE = b"@@@@-@@-@@T@@:@@"
RARE = b"ERROR [ledger] checksum mismatch in segment 7: java.io.IOException status=503 took 91234ms"
PATTERNS = [
    "checksum mismatch",
    "(?i)CHECKSUM|deadlock|out of memory",
    r"ERROR.*segment \d+",
    r"status=5\d\d",
    r"took \d{5}ms",
    r"\w+Exception",
    r"\[ledger\]",
    r"\bmis[a-z]{4}h\b",
]
Seconds = tuple[float, float]


def one_minute(lines: int) -> bytes:
    """An application's log, with a placeholder for the minute."""
    rng = random.Random(1)
    text = []
    for index in range(lines):
        user, path = rng.choice(["ann", "bob", "carla", "dmitri"]), rng.choice(["cart", "orders", "search", "login"])
        request = f"request_id={rng.getrandbits(64):016x} status={rng.choice([200, 200, 200, 302, 404])}"
        messages = [
            f"INFO [http] GET /api/{path}/{rng.randrange(10**6)} {request} took {rng.randrange(900)}ms",
            f"INFO [auth] user {user} signed in from 10.0.{rng.randrange(256)}.7 token={rng.getrandbits(96):x}",
            f"DEBUG [cache] miss for key {path}:{rng.randrange(10**5)}, loading from the database",
            f"WARN [db] slow query on {path} took {rng.randrange(1000, 5000)}ms",
            f"ERROR [mail] could not deliver message {rng.randrange(10**6)}\n\tat Mailer.send(Mailer.java:41)",
        ]
        message = rng.choices(messages, weights=[70, 10, 16, 3.9, 0.1])[0]
        text.append(f"{MINUTE.decode()}:{index * 60 / lines:06.3f}Z {message}\n")
    return "".join(text).encode()


def write_log(path: Path, megabytes: int, style: Callable[[bytes], bytes] = bytes) -> int:
    """Writes the rare line first, so that a search from the end must read everything. Gives the number of lines."""
    block = style(one_minute(10_000))
    minutes = max(1, megabytes * 10**6 // len(block))
    with path.open("wb") as file:
        file.write(style(f"{START:%Y-%m-%dT%H:%M:%S}Z ".encode() + RARE + b"\n"))
        for minute in range(minutes):
            file.write(block.replace(MINUTE, f"{START + timedelta(minutes=minute):%Y-%m-%dT%H:%M}".encode()))
    return minutes * block.count(b"\n")


def coloured(text: bytes) -> bytes:
    return re.sub(rb" (INFO|DEBUG|WARN|ERROR) ", b" \x1b[32m\\1\x1b[0m ", text)


def read(lookout: Lookout, path: Path, expected: str, arguments: dict[str, object]) -> Seconds:
    wall, cpu = time.perf_counter(), lookout.cpu_seconds()
    answer = lookout.call("read_log", {"file_path": str(path), **arguments})
    taken = time.perf_counter() - wall, lookout.cpu_seconds() - cpu
    assert expected in answer, answer[:2000]
    return taken


def ripgrep(path: Path, pattern: str) -> Seconds:
    options = ["--search-zip"] if path.suffix == ".gz" else []
    wall = time.perf_counter()
    with subprocess.Popen(["rg", "--no-config", *options, "-e", pattern, str(path)], stdout=subprocess.PIPE) as process:
        assert process.stdout and b"checksum mismatch" in process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - wall, usage.ru_utime + usage.ru_stime


def milliseconds(runs: list[Seconds]) -> Seconds:
    return statistics.median(run[0] for run in runs) * 1000, statistics.median(run[1] for run in runs) * 1000


def measure(lookout: Lookout, folder: Path, megabytes: int, runs: int) -> None:
    def alone(name: str, path: Path, expected: str, **arguments: object) -> None:
        wall, cpu = milliseconds([read(lookout, path, expected, arguments) for _ in range(runs)])
        print(f"{name:52}{wall:9.2f}{cpu:9.2f}", flush=True)

    def beside(name: str, path: Path, pattern: str) -> None:
        search: dict[str, object] = {"pattern": pattern}
        pairs = [(read(lookout, path, "(1 match in", search), ripgrep(path, pattern)) for _ in range(runs)]
        ours, theirs = milliseconds([pair[0] for pair in pairs]), milliseconds([pair[1] for pair in pairs])
        ratios = f"{ours[0] / theirs[0]:8.2f}{ours[1] / theirs[1]:8.2f}"
        print(f"{name:52}{ours[0]:9.0f}{ours[1]:9.0f}{theirs[0]:9.0f}{theirs[1]:9.0f}{ratios}", flush=True)

    small, large, other = folder / "small.log", folder / "large.log", folder / "other.log"
    write_log(small, 2)
    write_log(large, megabytes)
    print(f"{'milliseconds':52}{'wall':>9}{'cpu':>9}{'rg wall':>9}{'rg cpu':>9}{'x wall':>8}{'x cpu':>8}")
    alone("warming up", small, "last")
    alone("tail of 2 MB", small, "last")
    alone(f"tail of {megabytes} MB", large, "last")
    alone("a minute near its start", large, "last", since="2026-03-01T00:01:00Z", until="2026-03-01T00:02:00Z")
    for pattern in PATTERNS:
        beside(pattern, large, pattern)
    large.unlink()

    part = megabytes // 4
    write_log(other, part, lambda text: text.replace(b"\n", b"\r\n"))
    beside(f"{part} MB with CRLF", other, PATTERNS[0])
    write_log(other, part, coloured)
    beside(f"{part} MB with colour codes", other, PATTERNS[0])
    lines = write_log(other, 100)
    packed = folder / "packed.log.gz"
    with other.open("rb") as source, gzip.open(packed, "wb", compresslevel=1) as target:
        shutil.copyfileobj(source, target)
    beside("100 MB, gzipped", packed, PATTERNS[0])
    print(f"peak memory after searching: {lookout.megabytes('VmHWM'):.0f} MB")
    alone(f"summary of {lines} lines", other, "checksum mismatch", summary=True)
    print(f"peak memory: {lookout.megabytes('VmHWM'):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lookout")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    print(subprocess.check_output(["rg", "--version"], text=True).splitlines()[0])
    with tempfile.TemporaryDirectory() as name:
        config = f"[tenants.bench]\nlogs.files = ['{name}/*.log*']\nlimits.timeout = '10m'"
        with start(options.lookout, config) as lookout:
            measure(lookout, Path(name), options.megabytes, options.runs)


if __name__ == "__main__":
    main()
