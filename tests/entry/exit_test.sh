#!/usr/bin/env bash
# One command gives one report, however it ends, and the report changes nothing else.
source "$(dirname "$0")/exit_harness.sh"

# reports_once PROGRAM STATUS [NAME=VALUE...] COMMAND...
reports_once() {
    run "${@:2}"
    expect 1 '^mmx: ' err
    expect 1 "^mmx: $1 (pid [0-9]*), exit $2 " err
    expect 1 '^= heap held' err
}

for way in return _exit _Exit children small-stack threads signal; do
    reports_once exit_helper 7 "$helper" $way
done
reports_once ls 0 ls /
reports_once ls 0 env env ls /
reports_once ls 0 dash -c 'ulimit -n 8; exec ls /'
reports_once dash 3 dash -c 'ls / | cat; (ls /); exit 3'
# shellcheck disable=SC2016 # for the inner shell
reports_once bash 0 bash -c 'test "$(ls -d / 2>&1)" = /; exit'
printf 'all: a b c\na b c:\n\t@ls /\n' >Makefile
reports_once make 0 make -j2

echo "== the same with every call watched, and a thread of ours"
watched=(MMX_STATS=full MMX_PROFILE=all MMX_INTERVAL=1h)
for way in return _exit children small-stack threads signal; do
    run 7 "${watched[@]}" "$helper" $way
    expect 1 '^mmx: ' err
    expect 1 '^Threads' err
    run 7 "${watched[@]}" MMX_FORMAT=json "$helper" $way
    [[ $(jq .exit_status err) == 7 ]] || fail "$(head -c 500 err)"
done

echo "== a later process with the first one's id is not the first"
# shellcheck disable=SC2016 # for the inner shell
run 0 MMX_STATS=off dash -c 'MMX_STATS=short _MMX_FIRST=$$:1: exec ls /'
expect 0 . err

echo "== a program may take all from its arguments to its last variable for a title"
reports_once exit_helper 7 "$helper" title
reports_once exit_helper 7 env "$helper" title
run 7 MMX_TYPO=1 MMX_OUTPUT=title.txt "$helper" title
expect 1 '^mmx: exit_helper ' title.txt

echo "== or as many bytes as they have together"
# The page above the stack does not exist without randomisation, and may by chance be taken.
if [[ $(</proc/sys/kernel/randomize_va_space) != 0 ]]; then
    (run 7 "$helper" summed-title) || (run 7 "$helper" summed-title) || run 7 "$helper" summed-title
fi

echo "== levels"
run 7 MMX_STATS=line "$helper" return
expect 1 '' err
expect 1 '^mmx: .* held at exit$' err
run 0 MMX_STATS=off env
expect 0 . err
expect 0 '^_MMX' out

echo "== the report follows the program's own output"
"${on_mmx[@]}" "$helper" return >both 2>&1 || true
[[ $(head -n 1 both) == output ]] || fail "$(cat both)"

echo "== nothing lands in a file that took over a descriptor"
for way in data-on-stderr data-everywhere; do
    run 7 "$helper" $way
    expect 0 . data
    "${on_mmx[@]}" "$helper" $way 2>&- || true
    expect 0 . data
done

echo "== nor does a fault's message, though a log gets it"
for strategy in segregated debug; do
    for way in fault-over-data late-fault-over-data; do
        run 134 MMX_STRATEGY=$strategy "$helper" $way
        expect 0 . data
    done
    rm -f log
    run 134 MMX_STRATEGY=$strategy "$helper" fault-over-log
    expect 1 'double free' log
done

echo "== errno, descriptors and the signal mask are as without libmmx"
"$helper" state >expected || true
run 7 MMX_OUTPUT=missing/log MMX_TYPO=1 "$helper" state
expect_same_output expected out
run 7 "${watched[@]}" MMX_SIGNAL=USR2 "$helper" state
expect_same_output expected out

echo "== our writes raise no signal, and the program's own still do"
run 7 "$helper" break 2 "$helper" return
run 7 "$helper" break 2 "$helper" _exit
run 7 "$helper" break 2 env MMX_TYPO=1 "$helper" return
run 0 "$helper" break 2 env MMX_INTERVAL=10ms sleep 0.1
run 141 "$helper" break 12 "$helper" return
run 7 dash -c "ulimit -f 0; exec '$helper' _exit"

echo "== a terminal does not stop a background job for our writes"
job="timeout --preserve-status 10 ${on_mmx[*]@Q} MMX_TYPO=1 ${helper@Q} _exit"
SHELL=/bin/sh script -qc "stty tostop; $job; echo status \$?" /dev/null </dev/null >terminal
expect 1 '^mmx: exit_helper ' terminal
expect 1 '^status 7' terminal

echo "== each mistake is pointed out once per command"
run 0 MMX_STRATGY=bump MMX_ALIGN=8x bash -c 'ls; MMX_STEP=32 ls; MMX_STPE=1 dash -c "ls; ls"; exit'
expect 1 'unknown MMX_STRATGY' err
expect 1 'bad MMX_ALIGN' err
expect 1 'unknown MMX_STPE' err
run 0 MMX_STATS=off MMX_STRATGY=bump dash -c 'ls; ls'
expect 1 '' err
run 2 MMX_STRICT=1 MMX_STRATGY=bump "$helper" return
expect 0 . out
