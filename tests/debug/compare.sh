#!/usr/bin/env bash
# LIBMMX=build/src/.libs/libmmx.so TEST_BUILD=build/tests bash tests/debug/compare.sh
# Prints which tools catch which bugs, for docs/debug.md. Needs valgrind and the built tests.
set -euo pipefail
ulimit -c 0

debug=(env "LD_PRELOAD=$LIBMMX ${LIBMMX%.so}-cxx.so" MMX_STRATEGY=debug)

# verdict COMMAND...: every tool ends a program that it has caught as if by SIGABRT.
verdict() {
    local status=0
    { "$@"; } &>/dev/null || status=$?
    ((status == 134)) && echo yes || echo no
}

# shellcheck disable=SC2016 # Markdown
echo '| Bug | `debug` | with `MMX_GUARD=all` | `MALLOC_CHECK_=3` | valgrind |'
while IFS=: read -r bug helper arguments; do
    read -ra words <<<"$arguments"
    set -- "$TEST_BUILD/debug/${helper}_helper" "${words[@]}"
    echo "| $bug | $(verdict "${debug[@]}" "$@") | $(verdict "${debug[@]}" MMX_GUARD=all "$@") |" \
        "$(verdict env LD_PRELOAD=libc_malloc_debug.so.0 MALLOC_CHECK_=3 "$@") |" \
        "$(verdict valgrind --error-exitcode=134 "$@") |"
done <<'END'
Write 1 byte past the end, then free:bugs:write_free 32 32
The same, never freed:bugs:write_only 32 32
Write 1 byte before the start, then free:bugs:write_free 32 -1
Read 1 byte past the end:bugs:read_only 32 32
Read 1 byte before the start:bugs:read_only 32 -1
Write after free:bugs:free_write 32 20
Read after free:bugs:free_read 32 20
Write through a pointer from before `realloc`:bugs:realloc_write 24 20
Double free, with 100 allocations between:bugs:free_free 32
Free of an interior pointer:bugs:free_inside 32 16
Free of a global:bugs:free_foreign
Print an uninitialised byte:bugs:show_byte 32 20
`new[]` with `delete`:families:new[] delete
END
