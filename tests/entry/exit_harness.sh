# shellcheck shell=bash
# Sourced by the tests of who reports, and where.
source "$(dirname "${BASH_SOURCE[0]}")/../programs/harness.sh"

# shellcheck disable=SC2034 # for the tests
helper=$TEST_BUILD/entry/exit_helper
# Not support/preload, whose own trial run would see the settings too.
on_mmx=(env "LD_PRELOAD=$LIBMMX")

# run STATUS [NAME=VALUE...] COMMAND...: runs it preloaded, into the files out and err.
run() {
    echo "== ${*:2}"
    local status=0
    timeout "$TEST_TIMEOUT" "${on_mmx[@]}" "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "exit status $status:" "$(cat err)"
}

# expect COUNT PATTERN FILE
expect() {
    local count
    count=$(grep -c -- "$2" "$3") || true
    [[ $count == "$1" ]] || fail "$count lines, not $1, match '$2' in $3:" "$(cat "$3")"
}
