#!/usr/bin/env bash
# Each strategy after the default conforms, and refuses the same misuse.
source "$(dirname "$0")/../programs/harness.sh"

for strategy in $(other_strategies); do
    for suite in conformance misuse; do
        [[ $strategy:$suite != debug:misuse ]] || continue # tests/debug has its fuller messages
        echo "== $suite under $strategy"
        MMX_STRATEGY=$strategy "$TEST_BUILD/entry/${suite}_test" >log 2>&1 ||
            fail "$(grep -v ': Passed$' log)"
    done
done
