#!/usr/bin/env bash
# Times the Activity page over a million audit rows, on both stores, for each kind of filter.
# Prints the median of five whole requests, in milliseconds.
set -euo pipefail
# shellcheck source=benches/shared/lib.sh
source "$(dirname "$0")/../shared/lib.sh"
cd "$ROOT"

FILTER=console::
# shellcheck source=tests/setup/10-databases.sh
source tests/setup/10-databases.sh
need curl curl

token=an-admin-token-for-this-benchmark-only
export LOOKOUT_CONFIG_TOML="[tenants.acme]
admin_token = '$token'
limits.audit_rows = 2000000"

# measure STORE HOURS CALLERS: the rows are spread over that many hours and callers.
measure() {
    local name=$1_$2_$3 now=$((EPOCHSECONDS * 1000000)) span=$(($2 * 3600000000)) address shell
    address=127.0.0.1:$(free_port)
    export LOOKOUT_DATA_DIR=$WORK/$name LOOKOUT_STORE=
    shell=(sqlite3 -bail "$LOOKOUT_DATA_DIR/lookout.db")
    if [[ $1 == postgres ]]; then
        psql -Xq "$LOOKOUT_TEST_POSTGRES/postgres" -c "CREATE DATABASE $name"
        LOOKOUT_STORE=$LOOKOUT_TEST_POSTGRES/$name
        shell=(psql -Xq -v ON_ERROR_STOP=1 "$LOOKOUT_STORE")
    fi
    "$LOOKOUT" token list >/dev/null
    {
        sed "s/@NOW@/$now/; s/@SPAN@/$span/g; s/@CALLERS@/$3/" benches/console/seed.sql
        # As autovacuum would have.
        [[ $1 != postgres ]] || echo 'VACUUM ANALYZE;'
    } | "${shell[@]}"

    start "$name" "$LOOKOUT" serve --listen "$address"
    local fetch=(curl --fail --silent --noproxy '*' --output /dev/null --cookie "$WORK/cookies")
    wait_for "$name" "${fetch[@]}" --cookie-jar "$WORK/cookies" --data "token=$token" "http://$address/sign-in"
    echo "$1, $2 hours, $3 callers"
    for query in period=1h period=24h period=7d period=90d period=90d\&{caller=bot,caller=rare,tool=query_database} \
        period=90d\&outcome={ok,errors,timeout,internal} 'period=90d&caller=bot&tool=explain_query' \
        period=90d\&before=$((now - span * 9 / 10))_0{,\&outcome=ok}; do
        for _ in 1 2 3 4 5; do
            "${fetch[@]}" --write-out '%{time_total} %{http_code}\n' "http://$address/activity?$query"
        done | sort -n | awk -v query="$query" '$2 != 200 { exit 1 } NR == 3 { printf "%8.1f  %s\n", $1 * 1000, query }'
    done
    kill "${STARTED[-1]}"
    rm -r "${WORK:?}/$name" 2>/dev/null || true
}

for store in sqlite postgres; do
    measure $store 1 50
    measure $store 2136 1000
done
