#!/usr/bin/env bash
# examples/overhead.sh LIBMMX_SO
# Prints what each element of a standard container costs beyond its own bytes, as measured by the
# `full` report under several alignments and steps. Needs c++ and jq.
set -euo pipefail
[[ -f ${1-} ]] || { echo "usage: $0 PATH/TO/libmmx.so" >&2 && exit 2; }
library=$(realpath "$1")
count=1000000
choices=(8/8 16/16 16/32 16/100% 64/64)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
c++ -O2 -std=c++17 -o "$work/containers" "$(dirname "$0")/containers.cc"

# used NAME COUNT ALIGN/STEP: the resident bytes that were asked for, and those lost to rounding.
used() {
    env -u _MMX_FIRST "LD_PRELOAD=$library" MMX_STATS=full MMX_FORMAT=json MMX_OUTPUT=stderr \
        "MMX_ALIGN=${3%/*}" "MMX_STEP=${3#*/}" "$work/containers" "$1" "$2" 2>&1 |
        tail -n 1 | jq -r '.exit | "\(.requested) \(.rounding)"'
}

echo "Bytes per element beyond its own: the container's + rounding, by MMX_ALIGN/MMX_STEP"
printf '%-14s' '' && printf '%13s' "${choices[@]}" && echo
for container in vector:4 deque:4 list:4 set:4 map:8; do
    name=${container%:*} element_bytes=${container#*:}
    printf '%-14s' "$name ($element_bytes B)"
    for choice in "${choices[@]}"; do
        echo "$(used "$name" $count "$choice") $(used "$name" 0 "$choice")" |
            awk -v n=$count -v own="$element_bytes" '
                function each(bytes) { return bytes > 0 ? bytes / n : 0 }
                { printf "%6.1f +%5.1f", each($1 - $3 - n * own), each($2 - $4) }'
    done
    echo
done
