#!/usr/bin/env bash
# A saved report reads the same however it was stored, and a bad file gets its cause.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

mmx 0 view old.json
has "mmx: shop (pid 13508), exit 0 after 0.04 s; segregated, align 16, step 16" \
    "At peak, 2.3 MiB of data occupied 4.5 MiB of heap (overhead 93.0%)." \
    "Calls: 8,071 allocations, 0 reallocations, 7,269 frees, 0 failed." \
    "260 B in 272 B slots 799 0.0 1.9 ~100% row_add shop.cc:11" \
    "~1.9 ~0.0 ~0.0 page_new shop.cc:12 < main shop.cc:21"
mv out expected

# same FILE
same() {
    mmx 0 view "$1"
    expect 0 . err
    cmp expected out
}

jq . old.json >pretty.json && same pretty.json
jq -S --tab . old.json | sed 's/$/\r/' >crlf.json && same crlf.json
{ printf '\xef\xbb\xbf\n\n' && cat old.json && printf ' \r\n\n'; } >blank.json && same blank.json
tr -d '\n' <old.json >unended.json && same unended.json
cat old.json pretty.json unended.json old.json >repeated.json && same repeated.json
sed 's/"align":16/"align":1.6e1/' old.json >real.json && same real.json
same - <old.json
edit added.json 'walk(if type == "object" then .later = {a: [null, "}\"]\\"]} else . end)'
same added.json

echo "== values that a later release may add"
edit later.json '.settings.strategy = "quantum" | .settings.step = "auto" | .reason = "whim"'
mmx 0 view later.json
has "mmx: shop (pid 13508), live report 6 after 0.04 s; quantum, align 16, step auto"

echo "== files that are not reports"
refuses 2 'absent.json: No such file' view absent.json
refuses 2 'tmp: Is a directory' view tmp
: >bad && refuses 2 'bad: the file is empty' view bad
echo >bad && refuses 2 'bad: the file is empty' view bad
refuses 2 'expected:1: not a JSON report.*text report' view expected
refuses 2 '/dev/zero:1: not a JSON report' view /dev/zero
gzip <old.json >bad && refuses 2 'bad:1: .*compressed' view bad
jq -s . old.json >bad && refuses 2 'bad:1: .*a list' view bad
echo '{"format": 1}' >bad && refuses 2 'bad:1: not a report of libmmx' view bad
printf '{\n"a": tru}' >bad && refuses 2 'bad:2: not valid JSON' view bad
edit bad '{format: 2, libmmx: "7.0"}' && refuses 2 'bad:1: .*format 2, from libmmx 7.0' view bad

echo "== cut files"
for length in 1 5 4000 $(($(wc -c <old.json) - 2)); do
    head -c "$length" old.json >bad && refuses 2 'bad:1: the report is cut short' view bad
done
{ cat old.json && head -n 50 pretty.json; } >bad
refuses 2 'bad:2: the report is cut short' view old.json bad
{ head -c 4003 old.json && cat old.json; } >bad && refuses 2 'bad:1: ' view bad

echo "== damage is located"
while IFS='#' read -r filter cause; do
    edit bad "$filter"
    mmx 2 view bad
    grep -qF "mmx: bad:1: the report is damaged: $cause" err || fail "$(cat err)"
done <<'END'
del(.peak)#.peak is missing
.exit.sizes[1].holes = -1#.exit.sizes[1].holes is not a whole number
.pid = 1.5#.pid is not a whole number
.pid = 1e300#.pid is not a whole number
.command = [1]#.command[0] is not a string
.timeline = {}#.timeline is not a list
.peak.holes += 1#.peak.total is not the sum
.peak.sizes[0] as $size | .peak.sizes = [range(5000) | $size]#.peak.sizes has more than
.peak.sites[0].stack = 99#.peak.sites[0].stack names no stack
.profile.allocated[0].stack = 99#.profile.allocated[0].stack names no stack
.profile.stacks[1][2] = 9999#.profile.stacks[1][2] names no frame
.profile.frames[0].module = 99#.profile.frames[0].module names no module
.peak.heap_map.regions[0].runs[0] = [1]#.peak.heap_map.regions[0].runs[0] is short
.peak.heap_map.regions[0].runs[0][0] = 1e12#.peak.heap_map has more than
END

echo "== limits"
edit deep.json '.later = reduce range(31) as $level (0; [.])' && same deep.json
edit bad '.later = reduce range(32) as $level (0; [.])'
refuses 2 'bad:1: nesting is over the limit of 32' view bad
cp old.json bad && truncate -s 1025M bad
refuses 2 'bad: the file is over the limit of 1024 MiB' view bad
refuses 2 'input:1: .*limit of 25 million values' view - < <(echo '{"a": [' && yes 0,0,0,0,0,0,0,0,)
refuses 2 'input:1: .*limit of 256 MiB' view - < <(printf '{"a": "' && tr '\0' a </dev/zero)
