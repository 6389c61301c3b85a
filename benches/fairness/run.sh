#!/usr/bin/env bash
# Measures one tenant's latency while a neighbour saturates its own limits, in several ways.
#
#   benches/fairness/run.sh [ROUNDS]
#
# A round takes about a minute. Exits with 1 if a p99 more than doubles.
set -euo pipefail
# shellcheck source=benches/shared/lib.sh
source "$(dirname "$0")/../shared/lib.sh"
cd "$ROOT"

FILTER=team::
# shellcheck source=tests/setup/10-databases.sh
source tests/setup/10-databases.sh
need wrk wrk

psql -Xq "$LOOKOUT_TEST_POSTGRES/postgres" -c 'CREATE DATABASE shop'
psql -Xq "$LOOKOUT_TEST_POSTGRES/shop" -c "CREATE TABLE orders (id int PRIMARY KEY, item text);
    INSERT INTO orders SELECT i, 'item ' || i FROM generate_series(1, 10000) AS i"
sqlite3 "$WORK/empty.db" VACUUM

address=127.0.0.1:$(free_port)
metrics=127.0.0.1:$(free_port)
export LOOKOUT_DATA_DIR=$WORK/data LOOKOUT_STORE=
export LOOKOUT_CONFIG_TOML="server.metrics_listen = '$metrics'

[tenants.quiet]
databases.shop.url = '$LOOKOUT_TEST_POSTGRES/shop'
limits.calls_per_minute = 1000000

[tenants.slow]
databases.postgres.url = '$LOOKOUT_TEST_POSTGRES/shop'
databases.sqlite.url = 'sqlite:$WORK/empty.db'
limits.calls_per_minute = 1000000

[tenants.eager]
databases.postgres.url = '$LOOKOUT_TEST_POSTGRES/shop'"

for tenant in quiet slow eager; do
    "$LOOKOUT" token create --tenant $tenant --name benchmark >"$WORK/$tenant.token"
done
start lookout "$LOOKOUT" serve --listen "$address"
wait_for lookout grep -q 'serving MCP' "$WORK/lookout.log"
python3 benches/fairness/measure.py "$address" "$metrics" "$WORK" "${1:-3}"
