#!/usr/bin/env bash
# stress_test.sh [COMMAND...]
# Runs the stress program under several settings: preloaded, or else as COMMAND.
source "$(dirname "$0")/../programs/harness.sh"

if (($# == 0)); then
    set -- "$preload" "$TEST_BUILD/stress/stress"
    # Ports cannot run the other tests of the report.
    "$@" 10000 operations 2>stderr
    expect_one_report stderr
fi

while read -r operations settings; do
    echo "== ${settings:-defaults}"
    # shellcheck disable=SC2086 # a list of words
    env $settings "$@" "$((operations / ${STRESS_DIVISOR:-1}))" operations </dev/null ||
        fail "exit status $? with ${settings:-the defaults}"
done <<'END'
3000000
3000000 MMX_RELEASE_MS=1
1000000 MMX_RELEASE_MS=0 MMX_CACHE_MAX=1M MMX_HUGEPAGES=on
1000000 MMX_RELEASE_MS=1 MMX_STEP=12.5% MMX_SMALL_MAX=32K MMX_ALIGN=32
500000 MMX_LIMIT=96M
100000 MMX_STRATEGY=first-fit MMX_LIMIT=96M
100000 MMX_STRATEGY=bitmap MMX_ALIGN=64
END
