# shellcheck shell=bash
# Sourced by the tests of what reports say.
source "$(dirname "${BASH_SOURCE[0]}")/../entry/exit_harness.sh"

# shellcheck disable=SC2034 # for the tests
heap=$TEST_BUILD/report/heap_helper MIB=1048576

# report FILE [NAME=VALUE...] COMMAND...: leaves its `full` report in the file, and checks its sums.
report() {
    rm -f "$1"
    run 0 MMX_STATS=full "MMX_OUTPUT=$1" "${@:2}"
    expect 0 . err
    check_sums "$1"
}

# holds FILE CLAIM [JQ_OPTION...]: each report in the file makes the jq expression true.
holds() {
    # shellcheck disable=SC2016 # for jq
    local helpers='def mib: . * 1048576;
        def near($wanted; $slack): (. - $wanted | fabs) <= $slack;
        def slots($bytes): .sizes[] | select(.kind == "slot" and .block_size == $bytes);
        def sum(f): reduce f as $each (0; . + $each);'
    jq -es "${@:3}" "$helpers length > 0 and all([$2] | length > 0 and all)" "$1" >/dev/null ||
        fail "not true of $1: $2" "$(jq -c 'del(.timeline, .profile, .threads) |
            (.peak, .exit) |= del(.heap_map, .sites)' "$1" | head -c 6000)"
}

check_sums() {
    holds "$1" '.peak.total >= .exit.total, (.peak, .exit, .timeline[] |
        .total == .requested + .rounding + .metadata + .holes + .cached)'
    holds "$1" '.peak, .exit | [.blocks, .requested, .rounding, .holes] == [sum(.sizes[].blocks),
        sum(.sizes[].requested), sum(.sizes[].rounding), sum(.sizes[].holes)]'
}
