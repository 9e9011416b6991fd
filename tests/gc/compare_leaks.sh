#!/usr/bin/env bash
# compare_leaks.sh BUILD_DIR - what libmmx, LeakSanitizer and valgrind find in leaky_helper, and how
# long each takes. Needs `make check` to have run, and Debian's liblsan0 and valgrind.
set -euo pipefail

build=$(realpath "$1")
cases=$(realpath "$(dirname "$0")/leak_cases")
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# cell AWK COMMAND...: the program sums the bytes and blocks that the command says are lost.
cell() {
    local start=${EPOCHREALTIME/./}
    "${@:2}" >"$log" 2>&1 </dev/null || true
    local ms=$(((${EPOCHREALTIME/./} - start + 500) / 1000))
    tr -d , <"$log" | awk -v ms=$ms "$1"' END { printf " %d in %d | %d |", bytes, blocks, ms }'
}

# shellcheck disable=SC2016 # for awk
row() {
    local program=("$build/tests/gc/leaky_helper" "${@:2}")
    printf '| %s |' "$1"
    cell '/^Scan at exit: lost/ { bytes = $5; blocks = $8 }' \
        env "LD_PRELOAD=$build/src/.libs/libmmx.so" MMX_LEAKS=1 "${program[@]}"
    cell '/^SUMMARY/ { bytes = $3; blocks = $7 }' env LD_PRELOAD=liblsan.so.0 "${program[@]}"
    cell '/(definitely|indirectly) lost:/ { bytes += $4; blocks += $7 }' \
        valgrind --fair-sched=yes "${program[@]}"
    echo
}

echo '| Case | libmmx | ms | LeakSanitizer | ms | valgrind | ms |'
echo '|---|---|---|---|---|---|---|'
while read -r name _; do
    [[ $name == plugin ]] && argument=$build/tests/gc/.libs/leaky_plugin.so || argument=1000
    row "\`$name\`" "$name" "$argument"
done <"$cases"
row "\`list\`, 3 million live" list 3000000
