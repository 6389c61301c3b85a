"""Times seed_dummy and its DELETE on every table of some databases, and checks that each table ends as it began.

Started by `run`. It writes to the databases, so give it throwaway ones.
"""

import argparse
import json
import re
import statistics
import sys
import time

from over_stdio import Lookout, ToolError, start

TABLES = {
    "postgres": "SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p') "
    "AND relnamespace = 'public'::regnamespace ORDER BY relname",
    "mysql": "SELECT concat('`', table_name, '`') FROM information_schema.tables "
    "WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1",
    "sqlite": "SELECT format('\"%w\"', name) FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' "
    "ORDER BY 1",
}


def rows(lookout: Lookout, sql: str) -> list[list[str]]:
    return list(json.loads(lookout.call("query_database", {"sql": sql, "format": "json", "limit": 1000}))["rows"])


def contents(lookout: Lookout, table: str) -> list[str]:
    found: list[list[str]] = []
    while page := rows(lookout, f"SELECT * FROM {table} LIMIT 1000 OFFSET {len(found)}"):
        found += page
    return sorted(map(json.dumps, found))


def round_trip(lookout: Lookout, table: str, count: int) -> tuple[float, float]:
    """The milliseconds that seeding took, and those of the DELETE."""
    started = time.perf_counter()
    answer = lookout.call("seed_dummy", {"table": table, "count": count})
    seeded = time.perf_counter()
    removed = lookout.call("run_write", {"sql": answer.split("\n", 1)[1]})
    if not removed.startswith(f"{count} row"):
        raise ToolError(f"the DELETE gave: {removed}")
    return 1000 * (seeded - started), 1000 * (time.perf_counter() - seeded)


def measure(lookout: Lookout, table: str, count: int, repeat: int) -> str:
    before = contents(lookout, table)
    try:
        times = [round_trip(lookout, table, count) for _ in range(repeat)]
    except ToolError as error:
        if advice := re.search(r"Ask for at most (\d+)", str(error)):
            return measure(lookout, table, int(advice[1]), repeat)
        return f"FAILED: {error}".replace("\n", " ")
    if contents(lookout, table) != before:
        return "FAILED: the table is not as it was"
    seed, delete = (statistics.median(column) for column in zip(*times, strict=True))
    return f"{count:5} rows  seed {seed:6.0f} ms  delete {delete:6.0f} ms"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lookout")
    parser.add_argument("urls", nargs="+")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--repeat", type=int, default=5)
    options = parser.parse_args()
    failed = False
    for url in options.urls:
        engine = url.split(":")[0]
        config = f"[tenants.bench.databases.main]\nurl = {json.dumps(url)}\nwrites = 'rows'"
        with start(options.lookout, config) as lookout:
            for (table,) in rows(lookout, TABLES[engine]):
                outcome = measure(lookout, table, options.count, options.repeat)
                print(f"{engine:9}{table:20}{outcome}", flush=True)
                failed |= outcome.startswith("FAILED")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
