# shellcheck shell=bash
# Sourced by the tests of the debug strategy.
source "$(dirname "${BASH_SOURCE[0]}")/../report/harness.sh"

# shellcheck disable=SC2034 # for the tests
bugs=$TEST_BUILD/debug/bugs_helper
on_mmx+=(MMX_STRATEGY=debug MMX_STATS=off)

# finds HEADLINE [NAME=VALUE...] COMMAND...: it aborts with one finding, whose first line matches.
# In the pattern, BLOCK stands for the address that the command printed first.
finds() {
    run 134 "${@:2}"
    expect 1 '^mmx: ' err
    expect 1 "^mmx: ${1//BLOCK/block $(head -n 1 out)}\$" err
}

# shows TITLE FUNCTION: that stack of the latest finding has a frame in the function.
shows() {
    awk -v title="  $1 at:" '!/^    / { inside = $0 == title; next } inside' err >stack
    grep -q "^    $2[^ ]* (/.*+0x[0-9a-f]*)\$" stack || fail "no $2 under '$1':" "$(cat err)"
}

# is_clean [NAME=VALUE...] COMMAND...
is_clean() {
    run 0 "$@"
    expect 0 . err
}
