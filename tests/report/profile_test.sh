#!/usr/bin/env bash
# Call sites get the bytes that are theirs. Each tolerance is at least six standard deviations.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

sites=$TEST_BUILD/report/sites_helper
from='def from($moment; $name; part): .profile as $profile | sum(.[$moment].sites[] |
    select(any($profile.stacks[.stack][]; $profile.frames[.].function // "" | contains($name))) | part);'

for level in short full; do
    report r.json MMX_STATS=$level MMX_PROFILE=4K "$sites"
    holds r.json "$from"'
        (from("peak"; "hold_small", "hold_large"; .requested) | near(40000000; 4000000)),
        (from("peak"; "hold_small"; .rounding) | near(400000 * 12; 400000 * 1.2)),
        (from("peak"; "hold_small"; .blocks) | near(400000; 40000)),
        (from("peak"; "Index"; .requested) | near(8000000; 1300000)),
        from("peak"; "grow"; .requested) == 10000000, from("peak"; "churn"; .requested) < 10000,
        from("peak"; "main"; .requested) > 0.99 * sum(.peak.sites[].requested),
        (from("exit"; "hold_small"; .requested) | near(40000000; 3000000)),
        from("exit"; "hold_large", "grow", "Index"; .requested) == 0,
        (sum(.profile.allocated[] | select(.block_size == 704).blocks) | near(400000; 20000))'
done

echo "== every block, and so no estimate"
report r.json MMX_PROFILE=all "$heap" shuffle 10000 4
holds r.json '.exit | sum(.sites[].requested) == .requested + .not_resident,
    sum(.sites[].blocks) == .blocks'
report r.json MMX_PROFILE=all MMX_LIMIT=10M "$heap" refuse $((20 * MIB))
holds r.json '.exit | select(.calls.failures == 2) // {sites: [{requested: 100}]} |
    any(.sites[]; .requested == 100)'

echo "== holes go to the site whose blocks pin them"
report r.json MMX_PROFILE=16K "$heap" add 200000 260 thin 10 add 10000 4100
holds r.json '.peak | sum(.sites[] | select(.block_size == 272).holes) - slots(272).holes | near(0; 9)'

echo "== a frame's address in its file is the one that addr2line wants"
report r.json MMX_PROFILE=on "$sites"
address=$(jq -r 'first(.profile.frames[] | select(.function == "hold_small")).address_in_module' r.json)
[[ $(addr2line -fe "$sites" "$(printf %x $((address - 1)))" | head -n 1) == hold_small ]] ||
    fail "addr2line does not find hold_small at $address"
holds r.json 'any(.profile.modules[]; .build_id == $id)' \
    --arg id "$(readelf -n "$sites" | sed -n 's/.*Build ID: //p')"

echo "== text"
run 0 MMX_PROFILE=16K "$sites"
expect 1 '^  ~100 B in 112 B slots .* ~100% hold_small$' err
expect 2 '^ *~[34][0-9]\.[0-9] .*  hold_small < main < ' err
expect 1 '^ .*  _ZN5Index6insertEl < main < ' err

echo "== folded stacks and pprof, at the peak and at exit"
run 0 MMX_OUTPUT=peak.folded MMX_PROFILE=16K "$sites"
expect 1 '^sites_helper;_start;.*;main;grow 10000000$' peak.folded
run 0 MMX_FORMAT=folded-exit "$sites"
expect 0 ';grow ' err
expect 1 ';main;hold_small [0-9]*$' err
run 0 MMX_OUTPUT=peak.pprof "$sites"
expect 1 '^heap profile: [0-9]*: [0-9]* \[[0-9]*: [0-9]*\] @ heap_v2/524288$' peak.pprof
expect 1 '^1: 10000000 \[.*\] @\( 0x[0-9a-f]*\)*$' peak.pprof
expect 1 '^MAPPED_LIBRARIES:$' peak.pprof
run 0 MMX_OUTPUT=peak.pprof MMX_PROFILE=off "$heap"
expect 1 '^mmx: with MMX_PROFILE=off, a pprof or folded report is empty$' err
run 0 MMX_FORMAT=pprof-exit "$sites"
expect 0 '^1: 10000000 ' err
