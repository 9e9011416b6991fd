#!/usr/bin/env bash
# A wrapper's report points to its largest child.
source "$(dirname "$0")/harness.sh"

echo "== under a filter that kills for shared memory, programs run and nothing is said"
run 0 dash -c "'$heap' sandbox -- '$heap' add 30000 1000 && exit"
expect 0 'largest child heap_helper, ~[0-9.]* MiB' err
run 0 "$heap" sandbox -- dash -c "'$heap' add 30000 1000; exit"
expect 1 '^mmx: dash ' err
expect 0 child err
run 0 "$heap" jail -- dash -c "'$heap' add 30000 1000 && exit"
expect 1 '^mmx: dash ' err
# The rest cannot hold where the tests themselves are in such a sandbox.
if grep -q '^NoNewPrivs:.1' /proc/self/status; then exit; fi

cp "$heap" small
cp "$heap" large
printf 'all: a b c\na c:\n\t@./small add 1000 1000\nb:\n\t@./large add 30000 1000\n' >Makefile
run 0 make -j3
expect 1 '^mmx: ' err
expect 1 '^Children ran 3 programs; largest child large, ~[23][0-9]\.. MiB: see MMX_PROCS=large$' err
run 0 MMX_PROCS=large make -j3
expect 1 '^mmx: large ' err
expect 0 Children err

run 0 MMX_STATS=line timeout 60 ./large add 30000 1000
expect 1 '' err
expect 1 '; largest child large, ' err

in_groups=(setpriv --groups "$(seq -s , 1000000 1000400)")
if "${in_groups[@]}" true 2>/dev/null; then
    echo "== a user may be in many groups"
    run 0 "${in_groups[@]}" timeout 60 ./large add 30000 1000
    expect 1 'largest child large' err
fi

echo "== one that was killed counts, and so does one that was only forked"
run 0 dash -c './large add 30000 1000 die; exit 0'
expect 1 'largest child large, ~[23][0-9]\.' err
run 0 ./large fork add 30000 1000
expect 1 'largest child large, ~[23][0-9]\.' err

echo "== an odd name is still a pattern that a shell can take"
cp "$heap" "it's \$odd"
run 0 timeout 60 "./it's \$odd" add 30000 1000
expect 1 "see MMX_PROCS='it?s??odd'$" err

echo "== a program whose children are much smaller says nothing of them"
run 0 ./large add 30000 1000 fork exec -- ./small add 1000 1000
expect 0 child err

echo "== a file that each would replace ends with the largest, of this command alone"
for file in m.prom p.folded; do
    run 0 MMX_OUTPUT=$file MMX_PROFILE=on timeout 60 make -j1
    grep -q '"large"\|^large;' $file || fail "$(cat $file)"
    run 0 MMX_OUTPUT=$file MMX_PROFILE=4K ./small add 1000 1000
    expect 0 '"large"\|^large;' $file
done
run 0 MMX_OUTPUT=m.prom 'MMX_PROCS=*l*' make -j1
expect 0 small m.prom
run 0 MMX_OUTPUT=m.prom dash -c './large add 30000 1000; MMX_OUTPUT=own.prom ./small; exit'
expect 1 '^mmx_running{program="small"' own.prom

echo "== another command's table is left alone"
run 0 dash -c '_MMX_FIRST=1:1: ./large add 30000 1000; _MMX_CHILDREN=x ./large add 30000 1000; exit'
expect 0 'largest child large' err
