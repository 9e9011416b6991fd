#!/usr/bin/env bash
# mmx run: what passes through, who reports, and why nobody did.
# shellcheck disable=SC2016 # for other shells
source "$(dirname "$0")/harness.sh"

mmx 7 run -o r.json -- "$subject" hold 20 exit 7
expect 1 '^At peak, 20\.. MiB of data' err
expect 0 . out
check_sums r.json
expect 1 . r.json
holds r.json '.exit_status == 7, .settings.stats == "full", (.peak.requested | near(20 | mib; 9999))'

echo "== input, output, arguments and descriptors pass through"
echo typed | mmx 0 run -q sh -c 'cat; echo "$@"; echo said >&2' sh -o --help 'a  b'
[[ $(cat out err) == $'typed\n-o --help a  b\nsaid' ]] || fail "$(cat out err)"
ls /proc/self/fd >expected 7<r.json
mmx 0 run -q ls /proc/self/fd 7<r.json
expect_same_output expected out

echo "== so do ignored and blocked signals"
signals=(env --ignore-signal='HUP,CHLD' --block-signal=USR1)
"${signals[@]}" grep '^Sig[BI]' /proc/self/status >expected
"${signals[@]}" "$MMX" run -q grep '^Sig[BI]' /proc/self/status >out
expect_same_output expected out

echo "== an option beats a variable, and both are checked"
MMX_ALIGN=32 MMX_STEP=64 MMX_PROFILE=off mmx 0 run -o r.json --step 25% "$subject"
holds r.json '.settings | .align == 32, .step == "25%", .profile == null'
refuses 125 'MMX_STRATEGY=bupm (did you mean bump?)' run --strategy bupm touch ran
MMX_ALING=32 refuses 125 'did you mean MMX_ALIGN' run touch ran
refuses 125 'nothing to report' run --stats off touch ran
refuses 125 'use mmx compare' run --step 16 --step 32 touch ran
refuses 125 'cannot write missing/r.json: No such file' run -o missing/r.json touch ran
refuses 125 'cannot find the library missing.so' run --library missing.so touch ran
refuses 125 'mmx view REPORT -o r.html' run -o r.html touch ran
refuses 125 'mmx view REPORT -o R.HTM' run -o R.HTM touch ran
refuses 125 'use LD_PRELOAD=.* MMX_OUTPUT=5%%.pprof$' run -o 5%.pprof touch ran
[[ ! -e ran ]] || fail "the command ran"

echo "== the report replaces nothing that the command is known to use"
mkdir bin
cp "$subject" bin/app
cp "$LIBMMX" copy.so
echo precious >data
ln -s data link
for subcommand in run:125 compare:2; do
    refused=(refuses "${subcommand#*:}" 'it would replace' "${subcommand%:*}")
    "${refused[@]}" -o bin/app ./bin/app
    PATH=$PWD/bin:$PATH "${refused[@]}" -o bin/app app
    "${refused[@]}" -o link cat data
    "${refused[@]}" -o data dd if=./data
    "${refused[@]}" -o data cat <./link
    "${refused[@]}" -o out true
    "${refused[@]}" -o made touch ./made
    "${refused[@]}" -o copy.so --library copy.so true
done
refuses 2 'it would replace data' compare -o data -i data cat
cmp "$subject" bin/app
cmp "$LIBMMX" copy.so
expect 1 '^precious$' link
mmx 0 run -qo /dev/null cat /dev/null

echo "== one line, on the largest process"
mmx 0 run --stats line sh -c '"$0" hold 3 | cat' "$subject"
expect 1 '' err
expect 1 '^mmx: subject_helper (pid [0-9]*), exit 0 .* peak 3\.. MiB ' err

echo "== the whole tree, from any folder"
mkdir '100%p'
TMPDIR=100%p mmx 0 run -o r.json sh -c 'cd /; "$0" hold 3; "$0" hold 9 | cat' "$subject"
expect 1 '^mmx: 4 processes' err
expect 1 '^At peak, 9\.. MiB of data' err
expect 4 '"reason":"exit"' r.json
expect 4 . r.json
mmx 0 run -o r.json --procs 'subj*' sh -c '"$0" hold 3 | cat' "$subject"
holds r.json '.program == "subject_helper"'
refuses 125 "no program whose name matches 'nobody'" run --procs nobody true

echo "== a killed program leaves its last snapshot, and mmx dies as it did"
for signal in KILL SEGV; do
    number=$(kill -l $signal)
    mmx $((128 + number)) run -o r.json "$subject" hold 40 raise "$number"
    expect 1 . r.json
    holds r.json ".killed_by == $number, .peak.requested > (30 | mib), (.peak.sites | length) > 0"
done
python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]) != -15)' \
    "$MMX" run -qo r.json "$subject" raise 15 || fail "mmx was not killed by SIGTERM"
holds r.json '.killed_by == 15'
mmx 0 run -o r.json sh -c '"$0" hold 20 raise 9; true' "$subject"
expect 1 '^At peak, [12][0-9]\.. MiB of data' err
expect 1 'only their last snapshot in the report: 1' err

echo "== checkpoints are few"
run 0 MMX_CHECKPOINTS=on MMX_OUTPUT=steps.json "$subject" hold 40
jq -es '.[0].number == 1 and length > 10 and length < 100 and
    all(.[:-1][]; .reason == "checkpoint")' steps.json || fail "$(wc -l steps.json)"

echo "== and fewer when they are long"
run 0 MMX_CHECKPOINTS=on MMX_PROFILE=all MMX_OUTPUT=long.json "$subject" sites 13
last=$(tail -n 1 long.json | wc -c)
(($(wc -c <long.json) < 4 * last)) || fail "$(awk '{ print length }' long.json)"

echo "== reports that were asked for are all saved"
mmx 0 run -o r.json --signal USR2 bash -c 'kill -USR2 $$; until grep -qs "reason.:.signal" \
    "${MMX_OUTPUT/\%p/$$}"; do :; done'
expect 1 '"reason":"signal"' r.json

echo "== signals for mmx reach the program"
for signal in TERM HUP USR1; do
    rm -f log
    "$MMX" run "$subject" await >log 2>&1 &
    server=$!
    await grep -qs ready log
    kill -s $signal "$server"
    ends "$(kill -l $signal)"
    expect 1 '^At peak' log
done
expect_no_litter
TMPDIR=$PWD "$MMX" run sh -c 'echo $$ >pid; exec sleep 1000' >log 2>&1 &
server=$!
await test -s pid
kill -KILL "$server"
ends 137
eventually is_gone "$(cat pid)"

echo "== why there is no report"
cp r.json before.json
refuses 127 'cannot run no-such-program: No such file' run -o r.json no-such-program
refuses 127 'set variables before mmx' run PYTHONMALLOC=malloc python3
refuses 127 'separate words' run 'ls -l'
refuses 126 'cannot run ./before.json: Permission denied' run -o r.json ./before.json
echo 'int main(void) { return 0; }' | gcc -static -xc - -o static
refuses 125 'static is statically linked' run -o r.json ./static
printf '#! %s\n' "$PWD/static" >script
chmod +x script
refuses 125 'static is statically linked' run ./script
refuses 125 'no report: ./static exited with 0, and did not load' run --procs all ./static
refuses 125 'env gave no report at exit' run -o r.json env ./static
cp "$subject" foreign
printf '\x2b' | dd of=foreign bs=1 seek=18 conv=notrunc status=none # e_machine: SPARC V9
refuses 125 'foreign is for another architecture' run ./foreign
echo 'void *malloc(unsigned long n) { return 0; } int main(void) { return 0; }' | gcc -xc - -o own
refuses 125 'own has a malloc of its own' run ./own
cp "$subject" privileged
if chown 1 privileged 2>/dev/null; then # only root can give a file away
    chmod u+s privileged
    refuses 125 'privileged is set-user-ID' run ./privileged
fi
expect_same_output before.json r.json

echo "== an output file keeps its mode and its links"
chmod 600 r.json
ln -s r.json link.json
mmx 0 run -qo link.json true
[[ -L link.json && $(stat -c %a r.json) == 600 ]] || fail "$(ls -l ./*.json)"
holds r.json '.program == "true"'

echo "== a report that cannot be saved is still printed"
mkdir gone
for path in /dev/full gone/r.json; do
    mmx 125 run -o $path sh -c "[ $path = /dev/full ] || rmdir gone"
    expect 1 '^At peak' err
    expect 1 "^mmx: cannot write $path: No s" err
done

echo "== a named pipe gets the report, and the wait for its reader can be interrupted"
mkfifo pipe
"$MMX" run -qo pipe true >log 2>&1 &
server=$!
cat pipe >r.json
ends 0
holds r.json '.program == "true"'
status=0
timeout -k "$TEST_TIMEOUT" 0.3 "$MMX" run -qo pipe true || status=$?
((status == 124)) || fail "exit status $status"
