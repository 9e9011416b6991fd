#!/usr/bin/env bash
# The `full` level gives the known answers, agrees with the kernel, and changes no placement.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

for case in 17:32 9:16 13:16 12:16 16:16 24:32 28:32; do
    size=${case%:*} slot=${case#*:}
    report r.json "$heap" add 10000 "$size"
    holds r.json ".exit | slots($slot) |
        [.blocks, .requested, .rounding] == [10000, $size * 10000, ($slot - $size) * 10000]"
done
report r.json MMX_STEP=64 "$heap" add 10000 145
holds r.json '.exit | slots(192).rounding == 47 * 10000'

echo "== every call and byte is counted, from any thread and under any setting"
for case in MMX_STEP=16:1 MMX_STEP=16:4 MMX_STEP=25%:4 MMX_ALIGN=256:4 MMX_SMALL_MAX=32K:1 \
    MMX_STRATEGY=bump:4 MMX_RELEASE_MS=0:4 MMX_PROFILE=4K:4; do
    report idle.json "${case%:*}" "$heap" shuffle 0 "${case#*:}"
    report r.json "${case%:*}" "$heap" shuffle 15000 "${case#*:}"
    holds r.json '($said | add) as $own | $idle[0].exit as $libc | .exit |
        .requested + .not_resident == $libc.requested + $libc.not_resident + $own.requested,
        .blocks == .calls.allocations - .calls.frees,
        .calls.allocations == $libc.calls.allocations + $own.allocations,
        .calls.reallocations == $own.reallocations, .calls.frees == $libc.calls.frees + $own.frees' \
        --slurpfile said out --slurpfile idle idle.json
done
report r.json "$heap" refuse $((1 << 60))
holds r.json '.exit | .calls.failures == 2, slots(112).requested == 100'

echo "== the total is within 1% of the kernel's"
report r.json "$heap" anonymous
outside=$(($(jq .anonymous out) - $(jq .exit.total r.json)))
for steps in "add 900000 56" "spread 20000 1 9000 thin 3 add 10 5000000" \
    "untouched 600 200000 write 100000" "add 1 70000001"; do
    for setting in MMX_HUGEPAGES=auto MMX_STRATEGY=bump; do
        # shellcheck disable=SC2086 # words
        report r.json $setting MMX_RELEASE_MS=never "$heap" $steps anonymous
        holds r.json ".exit.total | near($(jq .anonymous out) - $outside; . / 100)"
    done
done

echo "== untouched pages of mixed sizes count once"
read -ra mixed <<<"$(printf 'untouched 1 100 untouched 1 3000 %.0s' {1..50})"
report idle.json MMX_STRATEGY=bump "$heap"
report r.json MMX_STRATEGY=bump "$heap" "${mixed[@]}"
holds r.json '[., $idle[0] | .exit | .requested + .not_resident] | .[0] - .[1] == 50 * 3100' \
    --slurpfile idle idle.json

echo "== what was never written is not resident"
report r.json "$heap" untouched 1 $((1024 * MIB)) write 1
holds r.json '.peak.total < (4 | mib), .exit.not_resident > (1020 | mib)'
report r.json "$heap" untouched 1 $((256 * MIB)) read $((256 * MIB))
holds r.json '.exit | .total < (4 | mib) or (.exact | not)'

echo "== pages that were filled with no call to malloc still make the peak"
report r.json "$heap" untouched 1 $((80 * MIB)) write $((80 * MIB)) thin 0
holds r.json '.peak.requested >= (80 | mib), .exit.total < (4 | mib)'
report r.json MMX_RELEASE_MS=0 "$heap" untouched 500 100000 write 100000 sleep 20 thin 0
holds r.json '.peak.requested | near(500 * 100000; 1000000)'

echo "== survivors pin holes, and the size is named"
report r.json "$heap" add 200000 260 thin 10 add 10000 4100
holds r.json '.peak | (.holes | near(180000 * 272; 1000000)), slots(272).holes > 0.99 * .holes,
    (.requested | near(20000 * 260 + 10000 * 4100; 1000000))'
report r.json "$heap" add 20000 2000 thin 2 add 10000 4100
holds r.json '.exit | .holes > (18 | mib),
    (.sizes[] | select(.min_size <= 2000 and 2000 <= .block_size).holes) > 0.99 * .holes'

echo "== the peak is from before the data was freed"
report r.json "$heap" add 500000 100 thin 0
holds r.json '.peak.requested | near(50000000; 1000000)'

echo "== the default's estimates are within 2% of the total, also for periodic sizes"
for steps in "periodic 400000 17 "{2,3,4,8,32,64,128,129} "spread 400000 1 100" "add 400000 1"; do
    # shellcheck disable=SC2086 # words
    report exact.json "$heap" $steps
    # shellcheck disable=SC2086
    report r.json MMX_STATS=short "$heap" $steps
    holds r.json '.exit | .basis == "held", .blocks == $exact[0].exit.blocks,
        (.total as $total | .rounding | near($exact[0].exit.rounding; $total / 50))' \
        --slurpfile exact exact.json
done

echo "== blocks lie where they do without it"
places=(MMX_STEP=100% MMX_RELEASE_MS=never "$heap" places 100000)
run 0 "${places[@]}"
mv out expected
for setting in MMX_STATS=full MMX_PROFILE=4K; do
    run 0 $setting "${places[@]}"
    expect_same_output expected out
done

echo "== misuse is still caught"
for size in 24 5000 1000000; do
    run 134 MMX_STATS=full MMX_PROFILE=all "$heap" free-twice $size
    expect 1 '^mmx: free(.*): double free' err
done

echo "== every thread is listed, until there are too many that have ended"
report r.json "$heap" threads 5
holds r.json '[.threads[] | select(.name == "w\"\n\ufffd").calls.allocations] == [3, 3, 3, 3, 3]'
report r.json "$heap" threads 2000
holds r.json '(.threads | length) < 300, (.threads | length) + .other_threads.count == 2001,
    sum(.threads[], .other_threads | .calls.frees) == .exit.calls.frees'

echo "== a forked child counts its own calls, and the blocks that it inherited"
report r.json "$heap" add 1000 17 fork add 500 17
holds r.json '(.exit | slots(32).blocks) == if .exit.calls.allocations == 500 then 1500 else 1000 end'
