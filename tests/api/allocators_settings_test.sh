#!/usr/bin/env bash
# Pools, regions and real-time heaps under other strategies and settings.
source "$(dirname "$0")/../programs/harness.sh"

# passes SUITE NAME=VALUE...
passes() {
    echo "== $*"
    env "${@:2}" "$TEST_BUILD/api/$1_test" >log 2>&1 || fail "$(grep -v ': Passed$' log)"
}

for strategy in $(other_strategies); do
    passes allocators MMX_STRATEGY="$strategy"
done
passes allocators MMX_STRATEGY=segregated MMX_STATS=full MMX_PROFILE=4K CK_RUN_CASE=routing
passes allocators MMX_STRATEGY=debug MMX_GUARD=all CK_RUN_CASE=findings
passes allocators MMX_STRATEGY=gc MMX_COLLECT=64K CK_RUN_CASE=region
passes allocators MMX_STRATEGY=segregated MMX_ALIGN=64 CK_RUN_CASE=routing
passes allocators MMX_STRATEGY=bump MMX_ALIGN=8 CK_RUN_CASE=region
passes allocators MMX_LIMIT=16M
passes allocators MMX_LIMIT=16M MMX_STRATEGY=debug
passes resources MMX_STRATEGY=debug "LD_PRELOAD=$LIBMMX ${LIBMMX%.so}-cxx.so"
