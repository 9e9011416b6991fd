#!/usr/bin/env bash
# Nothing else uses the heap of core_stress, so after the stress the books must show not one byte.
set -eu
# shellcheck disable=SC2086 # a list of words
MMX_RELEASE_MS=1 timeout "${TEST_TIMEOUT:-120}" ${TEST_EMULATOR-} "$TEST_BUILD/stress/core_stress" 2000000 operations
