#!/usr/bin/env bash
# mmx compare: who runs and when, and what is made of the figures. Nothing here depends on speed.
# shellcheck disable=SC2016 # for other shells
source "$(dirname "$0")/harness.sh"
exec </dev/null

pair=(-c 'a=system,WHO=a' -c 'b=system,WHO=b')

echo "== with no candidates given"
mmx 0 compare -n 1 -o c.json "$subject" hold 8
expect 1 ' requested rounding metadata  holes cached$' out
expect 0 . err
holds c.json '.candidates | .[0].name == "system", length >= 6, (.[] |
    .peak_rss.value > (8 | mib), has("parts") == (.name | startswith("mmx")))'
holds c.json '.candidates[] | .parts // empty | .requested | near(8 | mib; 9999)'

echo "== every combination, timed without statistics and then surveyed"
mmx 0 compare -n 1 --json --with glibc --align 16,64 --step 16 --step 25% \
    sh -c 'echo "${LD_PRELOAD##*/} $MMX_ALIGN $MMX_STEP $MMX_STATS" >>seen'
printf '%s\n' 'libc.so.6   ' 'libmmx.so '{16,64}' '{16,25%}' off' \
    'libmmx.so '{16,64}' '{16,25%}' full' >expected
expect_same_output expected seen
holds out '.candidates[4].name == "mmx align=64 step=25%"'

echo "== libmmx may be named among the others, and a preload of the user's is pointed out"
LD_PRELOAD=libm.so.6 mmx 0 compare -n 1 --json --with mmx,system true
holds out '[.candidates[].name] == ["system", "mmx"]'
expect 1 'system too, inherits LD_PRELOAD=libm.so.6$' err

echo "== runs are interleaved, and each gets the input and the variables"
echo typed >input
mmx 0 compare -n 2 --repeat 2 --best --pause 0.01 -o c.json --keep-output kept "${pair[@]}" \
    sh -c 'printf $WHO >>order; cat' <input
[[ $(cat order) == aabbaabb ]] || fail "the order was $(cat order)"
expect_same_output input "$(jq -r '.candidates[1].runs[3].output' c.json)"
holds c.json '.candidates[] | .seconds.value == ([.runs[].seconds] | min)'
mmx 0 compare -n 3 -o c.json -i input -c 'a=mmx,CONF=x:1,y:2' \
    sh -c 'grep -q typed && [ $CONF = x:1,y:2 ]'
holds c.json '.candidates[] | ([.runs[].seconds] | sort) == (.seconds | [.min, .value, .max])'
mmx 0 compare -n 1 -c a=system cat <&-
mmx 0 compare -n 1 --no-huge-pages -c a=system grep -q 'THP_enabled:.0' /proc/self/status

echo "== input from a pipe gets a warning, even if it comes late"
mkfifo pipe
mmx 0 compare -n 1 -c a=system true <>pipe
expect 0 . err
mmx 0 compare -n 1 -c a=system sh -c 'echo late >pipe' <>pipe
expect 1 'gets no input from a pipe' err

echo "== the smaller wins, and the last line is the one to paste"
mmx 0 compare -n 2 -o c.json -c big=system,MIB=40 -c 'small=glibc,MIB=1,NOTE=a b' \
    sh -c '"$0" hold $MIB; echo "it'\''s $NOTE" >pasted' "$subject"
holds c.json '.for_memory == "small", [.candidates[].peak_rss.standing] == ["behind", "best"]'
rm pasted
eval "$(tail -n 1 out)"
[[ $(cat pasted) == "it's a b" ]] || fail "the line gave $(cat pasted)"

odd=$'two\nlines\t\'\\n\xffa'
mmx 0 compare -n 1 -c "a=system,NOTE=$odd" sh -c 'printf %s "$NOTE$0" >pasted' "$odd"
rm pasted
eval "$(tail -n 1 out)"
[[ $(cat pasted) == "$odd$odd" ]] || fail "the line gave $(cat pasted)"

echo "== ranges that overlap are a tie"
mmx 0 compare -n 2 -o c.json "${pair[@]}" \
    sh -c 'if [ -e tie$WHO ]; then exec "$0" hold 30; fi; : >tie$WHO' "$subject"
holds c.json '.candidates[].peak_rss.standing == "tied"'

echo "== a candidate that crashes, fails, hangs or changes the output is flagged, and not chosen"
mmx 1 compare -n 2 -o c.json -c 'good=system,DO=:' -c 'crash=system,DO=echo oh >&2; kill -SEGV $$' \
    -c 'fail=system,DO=exit 3' -c 'differ=system,DO=echo more' sh -c 'eval "$DO"'
expect 1 '^crash  *FAILED: killed by SIGSEGV$' out
expect 1 '^Under crash it said: oh$' out
expect 1 '^fail  *FAILED: exit status 3$' out
expect 1 '^differ .*OUTPUT DIFFERS$' out
holds c.json '.for_speed == "good", .for_memory == "good"'
refuses 2 'fails under a: stopped after' compare --timeout 0.2 -c a=system sleep 1000
mmx 0 compare -n 1 --ignore-output "${pair[@]}" sh -c 'echo $WHO'
mmx 0 compare -n 2 "${pair[@]}" sh -c 'echo $$'
expect 1 'The output varies even under a' out
refuses 2 'exit status 1 .*--ignore-failure' compare "${pair[@]}" false
mmx 0 compare -n 1 --ignore-failure "${pair[@]}" false

echo "== a preload must take over"
mmx 0 compare -n 1 -c checked=libc_malloc_debug.so.0,MALLOC_CHECK_=3 true
echo 'int nothing;' | gcc -shared -fPIC -xc - -o empty.so
refuses 2 'empty.so does not take over malloc' compare --with empty.so true
for call in malloc calloc realloc free; do
    echo "long __libc_$call(long, long); long $call(long a, long b) { return __libc_$call(a, b); }"
done | gcc -shared -fPIC -fno-builtin -xc - -o forwards.so
refuses 2 'forwards.so leaves its blocks to glibc' compare --with ./forwards.so true
refuses 2 'input cannot be preloaded: .*too short' compare --with input true
refuses 2 'libabsent.so cannot be preloaded: .*No such file' compare --with libabsent.so true
echo 'int main(void) { return 0; }' | gcc -static -xc - -o static
refuses 2 'statically linked' compare ./static

echo "== mistakes"
refuses 2 'MMX_ALIGN=24 (did you mean' compare --align 16,24 true
refuses 2 'did you mean MMX_STEP' compare -c a=mmx,MMX_STPE=16 true
refuses 2 'has an empty item' compare --step 16,,32 true
refuses 2 'two candidates are named mmx step=16' compare --step 16,16 true
refuses 2 'more than 256 candidates' compare --step "$(seq -s, 20)" --small-max "$(seq -s, 20)" true
refuses 2 'not of the form NAME=LIBRARY' compare -c system true
refuses 2 'bad --runs=0' compare -n 0 true
refuses 2 'bad --pause=nan' compare --pause nan true
refuses 2 'cannot read absent' compare -i absent true
refuses 2 'cannot run no-such-program' compare "${pair[@]}" no-such-program

echo "== an interruption ends the run's whole group, and keeps the old file"
cp c.json before.json
"$MMX" compare -o c.json "${pair[@]}" sh -c 'sleep 1000 & echo $! >pid; wait' >log 2>&1 &
server=$!
await test -s pid
kill "$server"
ends 143
eventually is_gone "$(cat pid)"
expect_no_litter
expect_same_output before.json c.json

echo "== a terminal gets a progress bar, and colour unless NO_COLOR is set"
export TERM=xterm
NO_COLOR='' on_terminal compare -n 1 "${pair[@]}" true
expect 1 '\[##########\.*\] 2/2' out
grep -q $'\e\[32m' out || fail "no colour:" "$(cat out)"
NO_COLOR=1 on_terminal compare -n 1 "${pair[@]}" true
expect 0 $'\e\[[0-9]*m' out
