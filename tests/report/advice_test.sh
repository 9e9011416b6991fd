#!/usr/bin/env bash
# Advice comes only with a large waste, and following it saves about what it promised.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

# follow ADVICE SETTINGS STEP...: at both levels, the advice is given and is worth what it says.
follow() {
    local settings advice level
    read -ra settings <<<"$2"
    read -ra advice <<<"$1"
    report before.json "${settings[@]}" "$heap" "${@:3}"
    report after.json "${settings[@]}" "${advice[@]}" "$heap" "${@:3}"
    for level in short full; do
        report r.json "${settings[@]}" MMX_STATS=$level "$heap" "${@:3}"
        holds r.json '.advice[0] | .kind == "rounding", .settings == $advice, (.saving as $promise |
            ($before[0].peak.total - $after[0].peak.total | near($promise; $promise / 4)))' \
            --arg advice "$1" --slurpfile before before.json --slurpfile after after.json
    done
}

follow MMX_STEP=16 MMX_STEP=25% add 200000 520
follow MMX_STEP=16 MMX_STEP=128 spread 400000 1 300
follow MMX_ALIGN=16 MMX_ALIGN=128 add 500000 24
follow "MMX_ALIGN=16 MMX_STEP=16" "MMX_ALIGN=64 MMX_STEP=100%" add 300000 130

echo "== sizes in constant reuse get classes, which a larger MMX_SMALL_MAX makes finer"
follow MMX_SMALL_MAX=4608 MMX_HUGEPAGES=off reuse 10000 4100 300

echo "== cached memory: at most what was promised, and here most of it"
steps=(add 40 1000000 thin 0 add 1 70000000)
report before.json MMX_RELEASE_MS=never "$heap" "${steps[@]}"
report r.json MMX_RELEASE_MS=0 "$heap" "${steps[@]}"
holds r.json '.advice == [], (($before[0].peak.total - .peak.total) as $saved | $before[0].advice[0] |
    .settings == "MMX_RELEASE_MS=0", $saved / .saving < 1.02, $saved / .saving > 0.75)' \
    --slurpfile before before.json

echo "== holes name their survivors, and promise nothing"
report r.json "$heap" add 200000 260 thin 10 add 10000 4100
holds r.json '.advice[0] | .kind == "holes", .block_size == 272, (has("saving") | not)'

echo "== no setting below the ABI is ever advised"
report r.json "$heap" add 1000000 24
holds r.json '.advice[0] | .kind == "rounding", .block_size == 32, (has("settings") | not)'

echo "== memory that is not from malloc"
report r.json "$heap" mmap $((40 * MIB)) add 1000 1024
holds r.json '.advice[0] | .kind == "bypass", (.bytes | near(40 | mib; 4 | mib))'

echo "== none for a small share, nor for a large share of a small heap"
for steps in "add 500000 126" "add 10000 17"; do
    # shellcheck disable=SC2086 # words
    report r.json MMX_HUGEPAGES=off "$heap" $steps
    holds r.json '.advice == []'
done

echo "== no setting is advised that the strategy would ignore"
follow MMX_ALIGN=16 "MMX_STRATEGY=first-fit MMX_ALIGN=256 MMX_STEP=100%" add 200000 24
report r.json MMX_STRATEGY=debug "$heap" add 100000 200 thin 0 add 1 30000000
holds r.json '.peak.cached > (15 | mib), .advice == []'

echo "== a strategy that keeps no books by size names none, but says what would"
steps=(add 200000 260 thin 10 add 10000 4100)
for strategy in first-fit bitmap debug; do
    run 0 MMX_STRATEGY=$strategy "$heap" "${steps[@]}"
    expect 1 '^The largest waste is holes between surviving blocks\.$' err
    expect 1 '^MMX_STATS=full shows their sizes\.$' err
    expect 0 '^Most waste' err
    run 0 MMX_STRATEGY=$strategy MMX_STATS=full "$heap" "${steps[@]}"
    expect 1 '^The largest waste is holes, led by .* survivors of 2[0-9][0-9] to ' err
    expect 1 '^Most waste' err
done
