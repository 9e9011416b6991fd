#!/usr/bin/env bash
# MMX_PROCS chooses who reports, and MMX_OUTPUT where.
source "$(dirname "$0")/exit_harness.sh"

run 0 MMX_PROCS=all dash -c 'ls; cat /dev/null; exit'
expect 3 '^mmx: ' err
run 7 MMX_PROCS=all "$helper" children
expect 2 '^mmx: ' err # the forked child's, but not the vforked one's
run 0 'MMX_PROCS=c?t*' dash -c 'ls; cat /dev/null; exit'
expect 1 '^mmx: ' err
expect 1 '^mmx: cat ' err

echo "== many processes append whole reports to one file"
echo earlier >log
run 0 MMX_OUTPUT=log xargs -P 8 -n 1 -a <(seq 40) true
expect 0 . err
expect 1 '^earlier$' log
expect 41 '^mmx: ' log
grep -o '^mmx: \|^At peak\|^= heap\|^Live' log | paste - - - - | sort -u >shapes
expect 1 '' shapes

echo "== %e, %p and %%"
run 7 'MMX_OUTPUT=%e.%p.100%%' "$helper" children
files=(exit_helper.*.100%)
((${#files[@]} == 2)) || fail "the files are ${files[*]}"
for file in "${files[@]}"; do
    expect 1 "^mmx: exit_helper (pid $(cut -d. -f2 <<<"$file"))" "$file"
done

echo "== a relative path starts where the command did"
mkdir -p 50%p/below
(
    cd 50%p
    run 7 MMX_OUTPUT=log dash -c "cd below; '$helper' chdir; exit"
    expect 2 '^mmx: ' log
)

echo "== a descriptor's name reaches only the file that came with it"
run 7 MMX_OUTPUT=/dev/fd/3 "$helper" return 3>given
expect 1 '^mmx: ' given
echo data >input
run 0 MMX_OUTPUT=/dev/fd/3 dash -c 'exec 3<input' 3>given
expect 1 '' input
expect 1 '^mmx: cannot write.*closed, replaced' err
run 0 MMX_OUTPUT=/dev/stdout dash -c 'exec >>input'
expect 1 '' input

echo "== a file that cannot be written gets one warning"
mkfifo unread
for path in missing/log.%p . /dev/full unread; do
    run 5 MMX_OUTPUT=$path env dash -c 'ls; ls; exit 5'
    expect 1 '' err
    expect 1 '^mmx: cannot write MMX_OUTPUT=' err
done
run 0 MMX_OUTPUT=missing/log MMX_PROCS=ls dash -c 'ls; ls; exit'
expect 1 '' err
run 2 MMX_OUTPUT=missing/log MMX_STRICT=on "$helper" return
expect 0 . out
