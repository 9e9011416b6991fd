#!/usr/bin/env bash
# MMX_STRATEGY=gc keeps a program that loses 200 MiB small, and its figures right.
source "$(dirname "$0")/../report/harness.sh"

leaky=$TEST_BUILD/gc/leaky_helper
on_mmx+=(MMX_STRATEGY=gc)

run 0 "$leaky" never_frees
(($(cat out) < 32)) || fail "the peak RSS was $(cat out) MiB"
expect_one_report err
expect 1 '^gc: [0-9]* collections paused for ' err

report r.json MMX_PROFILE=on "$leaky" never_frees
holds r.json '.peak.total < (32 | mib), sum(.exit.sites[].requested) < (32 | mib),
    (.accounts[0] | .family == "gc", .collections > 10),
    (.exit.blocks - .accounts[0].exit.objects | near(0; 2))'

echo "== mmx_gc_alloc's pages are live in the full report"
CK_FORK=no CK_RUN_CASE=stack report r.json MMX_STRATEGY=segregated "$TEST_BUILD/gc/collector_test"
holds r.json '.peak | .requested > 70000 * 24, .requested > .cached'

for case in coroutine own_stack signal_stack unprivileged filtered; do
    run 0 MMX_STATS=off LD_BIND_NOW=1 "$leaky" "$case" # lazy binding spills registers
    expect 0 . err
done
run 0 MMX_STATS=full "$leaky" filtered
expect_one_report err
run 0 MMX_STATS=off MMX_COLLECT=1M "$leaky" list 1000000

echo "== only running out collects"
run 0 MMX_STATS=off MMX_COLLECT=100G MMX_LIMIT=16M "$leaky" fills_up
(($(cat out) >= 14)) || fail "only $(cat out) MB fitted"

run 0 MMX_STATS=off MMX_COLLECT=256K MMX_RELEASE_MS=1 "$TEST_BUILD/stress/stress" 20000 operations
expect 0 . err
