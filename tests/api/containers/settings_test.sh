#!/usr/bin/env bash
# References, arrays and stores under each kind of strategy, under a limit, and in the report.
srcdir=$(realpath "$(dirname "$0")/..")
export srcdir
source "$(dirname "$0")/../../report/harness.sh"
suite=$TEST_BUILD/api/containers/all_test

passes() {
    echo "== $*"
    timeout "$TEST_TIMEOUT" env "$@" "$suite" >out 2>&1 || fail "$(grep -av ': Passed$' out)"
}

for strategy in best-fit bitmap debug; do
    passes MMX_STRATEGY=$strategy
done
passes MMX_STRATEGY=gc MMX_COLLECT=1M
passes MMX_LIMIT=24M

passes MMX_PROCS=all MMX_OUTPUT=r.json
jq -c 'select(.reason == "request")' r.json >asked.json
check_sums asked.json
holds asked.json '.accounts[] | select(.name == "asked") | .family == "array",
    .peak.objects == (20 | mib), .exit.held == 0, .held_at_heap_peak >= (20 | mib)'
