# shellcheck shell=bash
# Sourced by the tests beside it, which then run in an empty folder of their own.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck disable=SC2034 # for the tests
workloads=$here/../../bench/programs
preload=$here/../support/preload
export TEST_TIMEOUT=${TEST_TIMEOUT:-120}

scratch=$(mktemp -d)
server= # the process id of one that a test has started
trap '[[ -z $server ]] || { kill "$server" && wait "$server"; } || true; rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Every value of MMX_STRATEGY but the default.
other_strategies() {
    sed -n 's/^ *ROW([^"]*"\([^"]*\)".*/\1/p' "$here/../../src/base/strategies.h" | tail -n +2 | grep .
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# await COMMAND...: fails if the server, which writes to the file `log`, ends first.
await() {
    until "$@"; do
        kill -0 "$server" 2>/dev/null || fail "the server ended:" "$(cat log stderr 2>/dev/null)"
        sleep 0.05
    done
}

# expect_one_report FILE
expect_one_report() {
    cat "$1"
    local count
    count=$(grep -c '^mmx: ' "$1") || true
    ((count == 1)) || fail "$count lines of stderr start with 'mmx: '"
}

# expect_same_output EXPECTED ACTUAL
expect_same_output() {
    [[ -s $1 ]] || fail "there is no output to compare"
    cmp -s "$1" "$2" || fail "the output differs from glibc's:" "$(diff "$1" "$2" | head -n 20)"
}

# same_as_glibc COMMAND...: preloaded, the command must succeed, print the same and report once.
same_as_glibc() {
    echo "== $*"
    "$@" >"$scratch/expected" </dev/null || fail "exit status $? on glibc"
    "$preload" "$@" >"$scratch/actual" 2>"$scratch/stderr" </dev/null ||
        fail "exit status $?:" "$(cat "$scratch/stderr")"
    expect_one_report "$scratch/stderr"
    expect_same_output "$scratch/expected" "$scratch/actual"
}
