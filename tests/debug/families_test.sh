#!/usr/bin/env bash
# With libmmx-cxx.so, a block must be freed by the family that made it.
source "$(dirname "$0")/harness.sh"
families=$TEST_BUILD/debug/families_helper

is_clean "$families" new free
on_mmx+=("LD_PRELOAD=$LIBMMX ${LIBMMX%.so}-cxx.so")

for maker in malloc new 'new[]'; do
    for ender in free realloc delete 'delete[]'; do
        case $maker:$ender in
        malloc:free | malloc:realloc | new:delete | 'new[]:delete[]')
            is_clean "$families" "$maker" "$ender"
            ;;
        *)
            pair="$maker and $ender"
            finds "mismatched ${pair//[/\\[}: BLOCK of size 40" "$families" "$maker" "$ender"
            shows allocated main
            ;;
        esac
    done
done
finds "double free: BLOCK of size 40" "$families" new twice
finds "wrong size 32 in delete: BLOCK of size 40" "$families" new sized
finds "wrong alignment 128 in delete: BLOCK of size 40" "$families" new aligned

for setting in MMX_GUARD=off MMX_GUARD=all MMX_STRATEGY=segregated MMX_STRATEGY=bump; do
    is_clean $setting "$families"
    is_clean $setting "$TEST_BUILD/debug/own_new_helper"
done
is_clean /bin/true
