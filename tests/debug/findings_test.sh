#!/usr/bin/env bash
# Each kind of bug gives its finding, in a slab's slot and in a lone one.
source "$(dirname "$0")/harness.sh"

for size in 0 1 16 24 4096 20000 65512 100000000; do
    finds "overflow at offset $size: BLOCK of size $size" "$bugs" write_free $size $size
    finds "underflow at offset -1: BLOCK of size $size" "$bugs" write_free $size -1
    finds "double free: BLOCK of size $size" "$bugs" free_free $size
done

for size in 24 300 100000; do
    block="BLOCK of size $size"
    finds "overflow at offset $((size + 7)): $block" "$bugs" write_realloc $size $((size + 7))
    shows "found by realloc" write_realloc
    shows allocated make_block
    expect 0 'freed at' err
    finds "underflow at offset -16: $block" "$bugs" write_only $size -16
    shows "found by exit" exit
    finds "overflow at offset $((size - 1)): block .* of size $((size - 1))" \
        "$bugs" shrink_write $size $((size - 1))

    for offset in 0 $((size - 1)); do
        finds "write after free at offset $offset: $block" "$bugs" free_write $size $offset
        shows "found by exit" exit
        finds "write after free at offset $offset: $block" "$bugs" free_write_churn $size $offset
        shows "found by free" main
        shows allocated make_block
        shows freed drop_block
    done

    finds "use after free: $block" "$bugs" free_realloc $size
    finds "interior pointer at offset 16: $block" "$bugs" free_inside $size 16
    finds "interior pointer at offset -8: $block" "$bugs" realloc_inside $size -8
    finds "stale pointer at offset 1: $block" "$bugs" free_free_inside $size 1
    finds "wrong size $((size - 1)) in free_sized: $block" "$bugs" sized $size $((size - 1))
    finds "wrong alignment 32 in free_aligned_sized: block .*" "$bugs" aligned_sized $size 32
    is_clean "$bugs" sized $size $size
    is_clean "$bugs" aligned_sized $size 64

    for case in "cd show_byte $((size - 1))" "cd grow_show_byte $size" "dd free_show_byte 9"; do
        read -r byte action offset <<<"$case"
        is_clean "$bugs" "$action" $size "$offset"
        expect 1 "^$byte\$" out
    done
done

finds "write after free at offset 3: BLOCK of size 24" "$bugs" realloc_write 24 3
shows freed realloc_write
finds "overflow at offset 200: BLOCK of size 200" "$bugs" flood_neighbour 200
finds "double free: BLOCK of size 200" "$bugs" free_churn_free 200
shows freed drop_block
finds "double free: BLOCK of size 24" "$bugs" thread_free_free 24
shows freed drop_in_thread
finds "overflow at offset 24: BLOCK of size 24" "$bugs" fork_write_free 24 24
finds "overflow at offset 24: BLOCK of size 24" "$bugs" closing_at_exit 24 24
for call in free realloc; do
    finds "$call(0x.*): invalid pointer, not in the heap" "$bugs" ${call}_foreign
    shows "found by $call" main
done

echo "== the quarantine is bounded"
is_clean MMX_QUARANTINE=0 "$bugs" free_write 24 0
is_clean MMX_LIMIT=4M "$bugs" use_usable 500000

for setting in MMX_ALIGN=64 MMX_ALIGN=4096 MMX_LIMIT=8M MMX_STATS=line MMX_STATS=full \
    "MMX_STATS=short MMX_PROFILE=all"; do
    # shellcheck disable=SC2086 # words
    finds "overflow at offset 33: BLOCK of size 33" $setting "$bugs" write_free 33 33
    # shellcheck disable=SC2086
    finds "double free: BLOCK of size 33" $setting "$bugs" free_free 33
    shows allocated make_block
done

echo "== addr2line finds the call"
read -r offset < <(sed -n 's/^    make_block.*+\(0x.*\))$/\1/p' err)
[[ $(addr2line -fe "$bugs" "$offset") == make_block* ]] || fail "$offset is not in make_block"
