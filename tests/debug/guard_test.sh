#!/usr/bin/env bash
# With MMX_GUARD a stray access stops the program where it happens, and nothing else changes.
source "$(dirname "$0")/harness.sh"
on_mmx+=(MMX_GUARD=all)

for size in 16 4096 65536 10000000; do
    block="BLOCK of size $size"
    for access in read_only write_only; do
        finds "access past the end at offset $size: $block" "$bugs" $access $size $size
        shows "found by a guard page" $access
        expect 1 $access <(head -n 1 stack)
        shows allocated make_block
    done
    finds "use after free at offset $((size - 1)): $block" "$bugs" free_read $size $((size - 1))
    shows "found by a guard page" read_only
    shows freed drop_block
    finds "double free: $block" "$bugs" free_free $size
    finds "underflow at offset -1: $block" "$bugs" write_free $size -1
done
# Alignment keeps this block from its page.
finds "overflow at offset 17: BLOCK of size 17" "$bugs" write_free 17 17
finds "use after free at offset 3: BLOCK of size 1000" "$bugs" realloc_write 1000 3

for other in null_read sent_segv; do
    run 139 "$bugs" $other
    expect 0 . err
done
is_clean "$bugs" use_usable 3000000

run 0 MMX_STRATEGY=segregated "$bugs" use_usable 100
expect 1 '^mmx: MMX_GUARD has no effect without MMX_STRATEGY=debug$' err
run 2 MMX_STRATEGY=segregated MMX_STRICT=on "$bugs" use_usable 100
is_clean MMX_STRATEGY=segregated MMX_GUARD=off "$bugs" use_usable 100

# mappings_within LEAST MOST
mappings_within() {
    local added
    added=$(tail -n 1 out)
    ((added >= $1 && added <= $2)) || fail "$added mappings were added, not $1 to $2"
}

is_clean MMX_GUARD=10 "$bugs" hoard 16 10000
mappings_within 1500 2500
is_clean MMX_GUARD=off "$bugs" hoard 16 10000
mappings_within 0 20

# A limit that has been raised would take gigabytes to reach.
limit=$(cat /proc/sys/vm/max_map_count)
if ((limit <= 65536)); then
    is_clean "$bugs" hoard 16 "$limit"
    mappings_within $((limit / 2 - 100)) $((limit / 2 + 100))
fi
