#!/usr/bin/env bash
# mmx view. scripts/check-page has a browser run the page.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

echo "== the text is the library's own"
# Only what two runs have in common: the moment of the peak and its figures vary.
steady() {
    sed -n '1s/.*; //p; /^Calls/p; /^Try/s/:.*//p; /^Live blocks/s/.*peak//p; /^At peak/s/[0-9.]//gp
        /^\(  requested by\|[+=] \|Every size\|Threads\)/s/\([a-zS)]\)  .*/\1/p' "$1"
}

# same_text PATTERN NAME=VALUE...
same_text() {
    run 0 "${@:2}" "$heap" add 40000 264
    steady err >own
    rm -f r.json && run 0 "${@:2}" MMX_OUTPUT=r.json "$heap" add 40000 264
    mmx 0 view r.json
    expect 1 "$1" out
    steady out | diff own -
}
same_text '^Try MMX_STEP=16:' MMX_STATS=full MMX_STEP=50%
same_text '^Try MMX_ALIGN=16:' MMX_STATS=full MMX_ALIGN=256
same_text '^Try MMX_ALIGN=16 MMX_STEP=16:' MMX_STATS=full MMX_ALIGN=256 MMX_STEP=256
same_text '^At peak, ~' MMX_STRATEGY=bitmap
report r.json MMX_STRATEGY=first-fit "$heap" add 10 100
edit holes.json '.peak += {largest_hole: 300, hole_sizes: [{min_size: 256, count: 2, bytes: 580}]}'
for file in r.json holes.json; do
    mmx 0 view $file
    expect 1 'oles between blocks at peak' out
done
has "256 - 511 2 580"
rm r.json && run 0 MMX_STATS=line MMX_OUTPUT=r.json "$heap" add 40000 264
mmx 0 view r.json
expect 1 '^= heap held' out

echo "== names"
edit names.json '.profile.stacks[1] = [0, 1, 2, 3, 4, 5, 6] | .profile.frames[0:7] = ([
    {name: "operator new"}, {name: "std::vector<int>::push_back"}, {name: "xmalloc"},
    {name: "(anonymous namespace)::Tree<a<b>, c>::operator<<", file: "/a/alloc.h", line: 7},
    {name: "sort", file: "/usr/include/c++/12/algorithm", inlined: true},
    {name: "main"}, {name: "_start"}] | map(.address = "0x1"))'
mmx 0 view names.json
has "~0.3 ~0.0 ~1.9 Tree::operator<< alloc.h:7 < main"
edit killed.json '.reason = "interval" | .killed_by = 9 | del(.exit_status)'
mmx 0 view killed.json
expect 1 '^mmx: shop (pid 13508), ended by signal 9 (Killed); last seen after 0.04 s' out

echo "== accounts, also of a family that a later release has"
accounts='.accounts = [{family: "gc", name: "", collections: 2, pause_ns: 4500000, longest_pause_ns: 3000000},
    {family: "later", name: "nodes"}] | .accounts[] += {held_at_heap_peak: 1048576,
    peak: {held: 3145728, used: 2097152, objects: 5000}, exit: {held: 1048576, used: 0, objects: 0}}'
edit accounts.json "$accounts"
mmx 0 view accounts.json
has "3.0 2.0 5,000 1.0 0.0 0 1.0 later nodes" \
    "gc: 2 collections paused for 4.500 ms in all, at most 3.000 ms."
edit accounts.json "$accounts | del(.accounts[1].peak.used)"
refuses 2 'accounts.1..peak.used is missing' view accounts.json

echo "== many processes are ranked, each by its last report"
edit many.json 'process(1; "make"; 0), process(2; "cc1"; 10), process(3; "cc1"; 30),
    (process(4; "cc1"; 20) | .number = 10), (process(4; "cc1"; 1) | .number = 9)'
edit far.json 'process(3; "ld"; 5) | .host = "far" | .reason = "interval"'
mmx 0 view many.json far.json --top 4
has "mmx: 5 processes, whose peaks add up to 87.6 MiB" "3 73.6 34.5 24.5 14.5 cc1" \
    "3 34.5 2.3 1.9 4.5 example: cc1 -3" "3 9.5 2.3 1.9 4.5 far: (no exit) ld -3" "and 1 more"
[[ $(sed -n 's/.*example: cc1 //p' out | xargs) == "-3 -4 -2" ]] || fail "$(cat out)"
expect 1 '^mmx: cc1 (pid 3)' out
expect 1 '^Largest call sites at peak' out
mmx 0 view many.json --pid 2
expect 1 '^mmx: cc1 (pid 2)' out
expect 1 '^Largest call sites at peak' out
mmx 0 view many.json --program 'm*'
expect 1 '^mmx: make (pid 1)' out
refuses 2 'many.json: no process matches' view many.json --pid 5
refuses 2 "needs a process id, not 'x'" view many.json --pid x
refuses 2 "top needs a number" view many.json --top 0

echo "== other people's text drives neither a terminal nor a browser"
edit hostile.json "$accounts |"'(.accounts[] | .family, .name) = $name |
    (.program, .host, .command[], .threads[].name, .profile.frames[].name,
    .settings.strategy, .advice[].text) = $name | ., .pid = 1' \
    --arg name $'</script><!--\e[2J\nmmx: forged\xc2\x9b\xe2\x80\xae'
for command in view "diff old.json" "check --max peak.total=1K"; do
    # shellcheck disable=SC2086 # words
    "$MMX" $command hostile.json >out 2>&1 || (($? == 1))
    expect 0 '^mmx: forged' out
    LC_ALL=C expect 0 '[^ -~]' out
    grep -qF '\x1b[2J' out
done
mmx 0 view old.json -o plain.html
mmx 0 view hostile.json -o hostile.HTML
diff <(tr -dc '<' <plain.html) <(tr -dc '<' <hostile.HTML)

echo "== output"
expect 1 '^<!DOCTYPE html>' plain.html
expect 0 'src=\|stylesheet\|https\?:\|@DATA@' plain.html
mmx 0 view old.json --html
cmp out plain.html
mmx 0 view old.json -o saved.txt
expect 1 '^At peak' saved.txt
refuses 2 'absent.json' view absent.json -o plain.html
expect 1 '^</html>' plain.html
refuses 2 'cannot write ./old.json: it would replace old.json' view old.json -o ./old.json
# shellcheck disable=SC2094 # that is the mistake
refuses 2 'it would replace the standard input' view - -o old.json <old.json
cmp old.json "$stored"
