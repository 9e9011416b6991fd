#!/usr/bin/env bash
# mmx diff lists what changed, the largest change first.
source "$(dirname "$0")/harness.sh"

mmx 0 diff old.json old.json
has "4.5 MiB 4.5 MiB 0 total"
expect 0 'sizes\|call sites\|holes' out
expect 0 . err

echo "== parts, sizes and call sites; lines may move, and samples vary"
edit new.json '.peak |= (grow("holes"; -1048576) | grow("requested"; 3145728) |
    rows.holes -= 1048576 | .sites[3] |= (.requested += 3145728 | .samples += 70 | .blocks += 78) |
    .sites[1].requested += 20000 | .sizes += [{kind: "slot", block_size: 64, min_size: 64,
        blocks: 49152, requested: 3145728, rounding: 0, holes: 0}]) |
    .exit.calls.allocations += 100 | .profile.frames[].line += 5'
mmx 0 diff old.json new.json
has "before old.json: shop (pid 13508)" "4.5 MiB 6.5 MiB +2.0 MiB +44.2% total" \
    "93.0% 22.1% -70.9 pt overhead" "8,071 8,171 +100 +1.2% allocations" \
    "0 B 3.0 MiB +3.0 MiB new 64 B slots" "1.9 MiB 4.9 MiB +3.0 MiB +154.9% page_new < main" \
    "2.2 MiB 2.2 MiB +19.5 KiB +0.9% (1 within the error of sampling)"
[[ $(grep -o 'requested$\|holes$\|[0-9]* B slots$' out | xargs) == \
    "requested holes 64 B slots 272 B slots" ]] || fail "$(cat out)"
mmx 0 diff new.json old.json --top 1
has "3.0 MiB 0 B -3.0 MiB gone 64 B slots" "1.1 MiB 2.1 MiB +1.0 MiB +92.4% (1 more that changed)"
mmx 0 diff old.json new.json --at exit
expect 0 slots out
edit plain.json 'del(.profile)'
mmx 0 diff plain.json new.json
expect 0 'call sites' out

echo "== real reports"
report a.json "$heap" add 1000 100
report b.json MMX_RELEASE_MS=never "$heap" add 1000 100 add 4096 512
mmx 0 diff a.json b.json
expect 1 '0 B *2.0 MiB *+2.0 MiB *new  512 B slots' out
expect 1 'the commands differ: .* 100, and then .* 512$' err
expect 1 'the settings differ: MMX_RELEASE_MS was 1000 and is none' err
run 0 MMX_OUTPUT=short.json "$heap" add 1000 100
mmx 0 diff a.json short.json
expect 1 'one report counts resident memory' err

refuses 2 'absent: No such file' diff absent missing
refuses 2 'missing: No such file' diff old.json missing
refuses 2 'only one of the two' diff - -
refuses 2 'needs peak or exit' diff old.json old.json --at noon
