# shellcheck shell=bash
# What the benchmarks' scripts share. LOOKOUT names the program to measure; without it, a release build is made.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
if [[ -z ${LOOKOUT:-} ]]; then
    cargo build --release --locked --manifest-path "$ROOT/Cargo.toml"
    LOOKOUT=${CARGO_TARGET_DIR:-$ROOT/target}/release/lookout
fi
LOOKOUT=$(realpath "$LOOKOUT")

# shellcheck source=tests/setup/lib.sh
source "$ROOT/tests/setup/lib.sh"
export LOOKOUT WORK TOOLS PYTHONPATH=$ROOT/benches/shared PYTHONDONTWRITEBYTECODE=1
