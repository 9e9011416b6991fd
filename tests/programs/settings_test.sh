#!/usr/bin/env bash
# Real programs run under other size classes and alignments.
source "$(dirname "$0")/harness.sh"

for setting in MMX_ALIGN=64 MMX_STEP=12.5% MMX_SMALL_MAX=256; do
    (
        echo "==== $setting"
        export "${setting?}"
        same_as_glibc env PYTHONMALLOC=malloc python3 "$here/pools.py"
        same_as_glibc jq -nc '[range(20000) | {id: ., name: "item-\(.)"}] | sort_by(.name)'
        same_as_glibc gcc -O1 -D_GNU_SOURCE -S -o - "$workloads/../patterns.c"
    )
done
