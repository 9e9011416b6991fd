#!/usr/bin/env bash
# The program suite gives glibc's output under MMX_STRATEGY=gc, with collections forced often.
# FORCED_EVERY=SIZE sets the distance for all, and adds the programs that take long.
set -euo pipefail

tests=(coreutils:1K git:256K gcc:2M jq:4M redis:4M)
[[ -z ${FORCED_EVERY-} ]] || tests+=(lua make perl python sqlite)
for test in "${tests[@]}"; do
    echo "==== ${test%:*}"
    MMX_STRATEGY=gc MMX_COLLECT=${FORCED_EVERY:-${test#*:}} \
        bash "$(dirname "$0")/../programs/${test%:*}_test.sh" </dev/null
done
