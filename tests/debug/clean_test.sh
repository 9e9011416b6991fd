#!/usr/bin/env bash
# Correct programs get no finding, and the reports account for the guards and the quarantine.
source "$(dirname "$0")/harness.sh"

is_clean "$bugs" use_usable 3000000
for settings in MMX_GUARD=off "MMX_GUARD=20 MMX_RELEASE_MS=1" "MMX_LIMIT=96M MMX_ALIGN=64"; do
    # shellcheck disable=SC2086 # words
    run 0 $settings "$TEST_BUILD/stress/stress" 100000 operations
done

echo "== 4 MB are live, and 4 MB in quarantine between them"
for level in short full; do
    rm -f r.json
    is_clean MMX_STATS=$level MMX_OUTPUT=r.json "$bugs" halve 100 80000
    check_sums r.json
    holds r.json '.exit | (.requested | near(40000 * 100; 20000)), .rounding < 100,
        .cached >= 0.99 * 40000 * 124, .metadata >= 40000 * 24, .holes < 300000'
done

echo "== the profiler shares the store of stacks"
is_clean MMX_STATS=short MMX_PROFILE=all MMX_OUTPUT=r.folded "$bugs" halve 100 2000
expect 1 ';make_block[^;]* 100000$' r.folded
