#!/usr/bin/env bash
# What the audit writer costs under load, on the SQLite store. Linux only.
# Ten seconds of `SELECT 1` from 16 connections.
set -euo pipefail
# shellcheck source=benches/shared/lib.sh
source "$(dirname "$0")/../shared/lib.sh"
cd "$ROOT"

need curl curl
need sqlite3 sqlite3
need wrk wrk

token=an-admin-token-for-this-benchmark-only
address=127.0.0.1:$(free_port)
sqlite3 "$WORK/empty.db" VACUUM
export LOOKOUT_DATA_DIR=$WORK/data LOOKOUT_STORE='' LOOKOUT_CONFIG_TOML="[tenants.acme]
admin_token = '$token'
databases.main.url = 'sqlite:$WORK/empty.db'
limits.calls_per_minute = 100000000"
cat >"$WORK/call.lua" <<LUA
wrk.method = "POST"
wrk.headers = { Host = "$address", Authorization = "Bearer $token", ["Content-Type"] = "application/json" }
wrk.body = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"query_database","arguments":{"sql":"SELECT 1"}}}'
LUA

start lookout "$LOOKOUT" serve --listen "$address"
wait_for lookout curl --fail --silent --noproxy '*' "http://$address/readyz"
answered=$(wrk -t1 -c16 -d10s -s "$WORK/call.lua" "http://$address/mcp" | awk '/requests in/ { print $1 }')
sleep 1
stored=$(sqlite3 "$LOOKOUT_DATA_DIR/lookout.db" "SELECT count(*) FROM lookout_audit WHERE outcome = 'ok'")
echo "$answered calls answered, $stored records stored"
((stored >= answered))

for thread in "/proc/${STARTED[-1]}/task/"*; do
    echo "$(cut -d' ' -f1 "$thread/schedstat") $(<"$thread/comm")"
done | awk -v calls="$stored" '
    { all += $1 }
    $2 ~ /^sqlx/ { store += $1 }
    END { printf "CPU for each call: %.1f µs in the threads of the store, of %.1f µs in all\n", store / calls / 1000, all / calls / 1000 }'
