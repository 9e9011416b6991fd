#!/usr/bin/env bash
# libmmx.so exports exactly what it replaces and what <mmx.h> declares, and needs nothing but libc.
headers=$(realpath "$(dirname "$0")/../../include")
source "$(dirname "$0")/harness.sh"

# A function left out binds to glibc, which then misreads our blocks. A version on one of them
# would keep callers from binding to it.
expected_exports() {
    printf '%s\n' malloc free calloc realloc reallocarray cfree free_sized free_aligned_sized \
        memalign aligned_alloc posix_memalign valloc pvalloc malloc_usable_size \
        mallopt malloc_trim malloc_info malloc_stats \
        __libc_{malloc,free,calloc,realloc,memalign,valloc,pvalloc,mallopt} _exit _Exit
    printf '%s\n' mmx_note_new mmx_note_delete # for libmmx-cxx.so
    public_functions
    if is_glibc; then echo dlopen; fi # for RTLD_DEEPBIND
    if libc_has MALLINFO; then printf '%s\n' mallinfo __libc_mallinfo; fi
    if libc_has MALLINFO2; then echo mallinfo2; fi
    if libc_has __REGISTER_ATFORK; then echo __register_atfork; fi
}

# What the headers declare with MMX_API.
public_functions() {
    cat "$headers"/mmx/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -oP '\bMMX_API\b[^;]*?\b\Kmmx_\w+(?=\((?!\*)|;)' || true
}

is_glibc() {
    grep -q GLIBC_ <(readelf --version-info "$LIBMMX")
}

libc_has() {
    grep -q "^#define HAVE_$1 " "$TEST_BUILD/../config.h"
}

# musl's start files give every library an _init and a _fini.
exports() {
    nm -D --defined-only "$LIBMMX" | awk '$3 !~ /^_(init|fini)$/ { print $3 }'
}

diff <(expected_exports | sort) <(exports | sort) ||
    fail "the exports (>) differ from those expected (<)"

readelf --dynamic "$LIBMMX" | tee dynamic
[[ $(awk '/\(NEEDED\)/ { print $NF }' dynamic) =~ ^\[libc\.so[.0-9]*\]$ ]] ||
    fail "libc is not the only library needed"
grep -q 'Flags:.* NOW' dynamic || fail "lazy binding would enter the loader from inside malloc"
grep -q 'Flags:.* NODELETE' dynamic || fail "dlclose would leave the exit handler dangling"
if readelf --relocs --wide "$LIBMMX" | grep ' mmx_'; then
    fail "every process would look these up as it starts"
fi
