#!/usr/bin/env bash
# The example's table has the known answers: list nodes take 24 bytes, and tree nodes 40.
source "$(dirname "$0")/harness.sh"

"$here/../../examples/overhead.sh" "$LIBMMX" | tr -s ' ' | tee table
expect 1 '^ 8/8 16/16 16/32 16/100% 64/64$' table
expect 1 '^vector (4 B)\( 0\.[0-9] + 0\.[0-9]\)\{5\}$' table
expect 1 '^deque (4 B)\( 0\.[0-9] + 0\.0\)\{5\}$' table
expect 1 '^list (4 B) 20.0 + 0.0 20.0 + 8.0 20.0 + 8.0 20.0 + 8.0 20.0 + 40.0$' table
expect 1 '^set (4 B) 36.0 + 0.0 36.0 + 8.0 36.0 + 24.0 36.0 + 24.0 36.0 + 24.0$' table
expect 1 '^map (8 B) 32.0 + 0.0 32.0 + 8.0 32.0 + 24.0 32.0 + 24.0 32.0 + 24.0$' table
