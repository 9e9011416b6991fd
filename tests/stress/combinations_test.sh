#!/usr/bin/env bash
# combinations_test.sh [EVERY]
# Runs the stress program, which has threads and forks, under combinations of strategy, alignment,
# report level, limit and profile: one in EVERY, so 1 runs them all.
source "$(dirname "$0")/../programs/harness.sh"

every=${1:-29} # a prime, so that the sample takes in every value of each setting

combinations() {
    local strategy
    for strategy in segregated $(other_strategies); do
        echo "$strategy,"{8,16,64,4096},{off,line,short,full},{none,512M},{off,on,all}
    done | tr ' ' '\n'
}

while IFS=, read -r strategy align stats limit profile; do
    settings=("MMX_STRATEGY=$strategy" "MMX_ALIGN=$align" "MMX_STATS=$stats" "MMX_LIMIT=$limit"
        "MMX_PROFILE=$profile")
    echo "== ${settings[*]}"
    env "${settings[@]}" "$preload" "$TEST_BUILD/stress/stress" 12000 operations \
        </dev/null >stdout 2>stderr || fail "exit status $?:" "$(cat stderr)"
    reports=$(grep -c '^mmx: stress (pid' stderr) || true
    [[ $stats == off ]] && expected=0 || expected=1
    ((reports == expected)) || fail "$reports reports:" "$(cat stderr)"
done < <(combinations | awk -v every="$every" 'NR % every == 0')
