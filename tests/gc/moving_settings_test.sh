#!/usr/bin/env bash
# The moving heap obeys MMX_LIMIT, and works under every strategy and level of report.
source "$(dirname "$0")/../programs/harness.sh"

# run SUITE SETTING...
run() {
    echo "== $*"
    env "${@:2}" "$TEST_BUILD/gc/$1" >log 2>&1 || fail "$(grep -v ': Passed$' log)"
}

run moving_test CK_RUN_CASE=limit CK_FORK=no MMX_LIMIT=24M
grep -q MMX_LIMIT log || fail "running out gave no report"
run moving_shadow_test MMX_LIMIT=1500K MMX_STATS=off

run moving_test CK_RUN_CASE=quick MMX_STATS=full MMX_HUGEPAGES=on
run moving_test CK_RUN_CASE=quick MMX_STRATEGY=gc MMX_COLLECT=256K
for strategy in $(other_strategies); do
    run moving_test CK_RUN_CASE=quick "MMX_STRATEGY=$strategy"
done
