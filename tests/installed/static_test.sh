#!/usr/bin/env bash
# libmmx.a replaces all of malloc's family, starts and reports, with a shared libc and with none.
source "$(dirname "$0")/harness.sh"
on_mmx=(env)

archive=$(pkg-config --variable=libdir mmx)/libmmx.a
symbols() {
    nm --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort
}
echo "== it has the names of the shared library, but for two that need the loader"
diff <(symbols --extern-only "$archive") \
    <(symbols --dynamic "${archive%.a}.so" | grep -vxE 'dlopen|__register_atfork') ||
    fail "the archive's names (<) differ"

# check_program PROGRAM: made from linked_helper.c.
check_program() {
    if readelf --dynamic "$1" | grep libmmx; then fail "$1 needs the shared library"; fi
    local strategy
    for strategy in segregated $(other_strategies); do
        run 7 "MMX_STRATEGY=$strategy" MMX_COLLECT=4K "./$1"
        expect 1 '^mmx: ' err
        expect 1 "^mmx: $1 (pid [0-9]*), exit 7 .* $strategy" err
    done
    "./$1" >both 2>&1 || true
    [[ $(head -n 3 both | xargs) == 'main handler destructor' ]] || fail "$(cat both)"

    rm -f r.json
    run 7 MMX_STATS=full MMX_PROFILE=all MMX_SIGNAL=RTMIN+1 MMX_INTERVAL=1h MMX_OUTPUT=r.json \
        MMX_PROCS=first MMX_LEAKS=on "./$1"
    expect 0 . err
    check_sums r.json
    holds r.json '.leaks | .blocks == 0, .reachable_bytes >= 200000'
    # shellcheck disable=SC2016 # for jq
    holds r.json '.profile as $profile | [.exit.sites[] | select(.requested == 100000) |
        $profile.frames[$profile.stacks[.stack][0]].function] | sort == ["at_start", "main"]'
    run 134 MMX_STRATEGY=debug MMX_GUARD=all "./$1" overflow
    expect 1 '^mmx: access past the end at offset 100000' err
}

helper=$here/../installed/linked_helper.c
link no_loader "$helper" -D_GNU_SOURCE -fno-builtin -static
check_program no_loader
${CC:-cc} -pthread -o shared_libc "$helper" -D_GNU_SOURCE -fno-builtin -Wl,-u,malloc "$archive"
check_program shared_libc

write_unaware_program
link unaware unaware.cc -static
report r.json ./unaware
holds r.json '.exit | .requested + .not_resident >= 4000000'

run_examples -static
