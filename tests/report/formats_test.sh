#!/usr/bin/env bash
# JSON and Prometheus text are valid, complete and delivered whole. scripts/check-formats has the
# outside tools read them too.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

echo "== format 1 keeps every member, with its type"
listing='[paths(scalars | true) as $path | ($path | map(if type == "number" then "[]" else ".\(.)" end)
    | add | sub("^.(peak|exit)[.]"; "SNAPSHOT.")) + " " + (getpath($path) | type)] | unique[]'
report r.json MMX_PROFILE=64K MMX_STEP=64 MMX_LIMIT=60M MMX_PROCS=first \
    "$heap" add 400000 17 threads 300 refuse $((100 * MIB)) fork add 1 1000000
jq -rs "last | $listing" r.json | LC_ALL=C sort >members
diff "$(dirname "$here")/report/format_1.txt" members ||
    fail "a member may be added (>), here and in docs/formats.md, but never dropped or changed (<)"

echo "== who, when and how"
report r.json MMX_STEP=12.5% MMX_RELEASE_MS=never "$heap" add 10 10 -- "" "a b"
holds r.json '.format == 1, .program == "heap_helper", .reason == "exit", .exit_status == 0,
    .command[1:] == ["add", "10", "10", "--", "", "a b"], .number == 1, (has("command_is_cut") | not),
    (.start_unix_ms / 1000 | near(now; 600)), .peak_rss > 0, (.settings |
    .step == "12.5%", .release_ms == null, .limit == null, .stats == "full")'
report r.json "$heap" -- "$(printf '%050000d' 1)"
holds r.json '.command_is_cut, (.command | length) == 3'
report r.json "$heap" -- "$(printf "%0$((32768 - 6 - ${#heap}))d" 1)" lost # just between two
holds r.json '.command_is_cut, (.command | length) == 3'

echo "== the timeline follows the heap up and down"
for level in short full; do
    report r.json MMX_STATS=$level MMX_RELEASE_MS=0 \
        "$heap" add 300000 100 sleep 60 thin 0 sleep 60 add 1 5000 sleep 60
    holds r.json '.peak.total as $peak | .exit.time_ms as $last | .timeline |
        (map(.time_ms) | . == sort and last == $last), length > 50,
        (map(.total) | max | near($peak; $peak / 100)), .[0].total < (1 | mib),
        .[-2].requested < (1 | mib)'
done

echo "== the heap map has the snapshot's own parts, in bounded space"
for steps in "add 100000 260 thin 10" "add 3000 40000 thin 2 untouched 1 4000000000"; do
    # shellcheck disable=SC2086 # words
    report r.json "$heap" $steps
    holds r.json '.peak, .exit | . as $snapshot | .heap_map | . as $map | [.regions[].runs[]] |
        sum(.[][0]) < 20000, all(.[1:] | add <= $map.scale),
        (range(5) as $part | sum(.[] | .[0] * .[$part + 1]) * $map.cell_bytes / $map.scale |
            near($snapshot[$map.parts[$part]]; $snapshot.total / 16 + (1 | mib)))'
done

echo "== any name and arguments stay valid text"
name=$'a"b\\c\n\033[0m;\xff\xed\xa0\x80 \xc2\x9b\xc3\xa9'
cp "$heap" "$name"
report r.json "./$name" -- "$name"
holds r.json '.program, .command[2] | . == "a\"b\\c\n\u001b[0m;\ufffd\ufffd\ufffd\ufffd \u009b\u00e9"'
for format in text json prometheus pprof folded; do
    run 0 MMX_STATS=full MMX_PROFILE=all MMX_FORMAT=$format "./$name" add 1 1 threads 1 -- "$name"
    [[ -s err ]] || fail "there is no report"
    iconv -f UTF-8 -t UTF-16 err >/dev/null || fail "$format is not UTF-8"
    if LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' err; then
        fail "$format has a control character"
    fi
done

echo "== many processes append whole objects, however long"
report r.json MMX_PROFILE=all xargs -P 8 -n 1 -a <(seq 24) "$heap" spread 3000 1 2000 thin 2 --
expect 25 '' r.json
[[ $(jq -s 'map(.pid) | unique | length' r.json) == 25 ]] || fail "reports are missing"

echo "== Prometheus text replaces its file"
echo stale >m.prom
ln m.prom old
run 0 MMX_STATS=full MMX_OUTPUT=m.prom "$heap" add 1000 17
expect 0 stale m.prom
expect 1 '' old
expect 5 '^mmx_heap_bytes{program="heap_helper",pid="[0-9]*",part="[a-z]*"} [0-9]*$' m.prom
expect 1 '^mmx_heap_bytes{.*part="rounding"} 150[0-9][0-9]$' m.prom
expect 1 '^mmx_running{.*} 0$' m.prom
[[ $(echo m.prom*) == m.prom ]] || fail "a temporary file is left"

echo "== but not a pipe, nor the name of a descriptor"
mkfifo pipe.prom
exec 3<>pipe.prom
run 0 MMX_OUTPUT=pipe.prom "$heap"
[[ -p pipe.prom && $(head -n 1 <&3) == '# HELP '* ]] || fail "the pipe got no report"
exec 3>>kept
echo earlier >&3
run 0 MMX_FORMAT=prometheus MMX_OUTPUT=/proc/self/fd/3 "$heap"
expect 1 '^earlier$' kept
expect 1 '^mmx_info' kept

echo "== a report that does not fit leaves the old one, with one warning"
cp m.prom before
"${on_mmx[@]}" MMX_OUTPUT=m.prom MMX_PROCS=heap_helper dash -c "ulimit -f 1; exec '$heap'" 2>&1 |
    cat >err
expect 1 '' err
expect 1 'cannot write.*no space' err
cmp before m.prom
[[ $(echo m.prom*) == m.prom ]] || fail "a temporary file is left"

echo "== other causes are named in words too"
ln -s loop loop
run 0 MMX_OUTPUT=loop "$heap"
expect 1 'cannot write.*too many symbolic links' err
run 0 MMX_OUTPUT=r.json bash -c 'ulimit -n 3'
expect 1 'cannot write.*too many open files' err

echo "== a program that has run out of addresses still gets its whole report"
for output in spent.json spent.folded spent.txt; do
    run 0 MMX_STATS=full MMX_PROFILE=on MMX_OUTPUT=$output "$heap" add 30000 1000 mmap-all
    expect 0 . err
done
holds spent.json '.exit.blocks >= 30000, (.exit.sites | length > 0)'
expect 1 ';main;add[; ]' spent.folded
expect 1 '^Largest call sites at peak' spent.txt
