#!/usr/bin/env bash
# The program suite gives glibc's output under MMX_STRATEGY=gc, with collections forced often.
# FORCED_EVERY=SIZE chooses another distance for all of it.
set -euo pipefail

while read -r name every; do
    echo "==== $name"
    MMX_STRATEGY=gc MMX_COLLECT=${FORCED_EVERY:-$every} \
        bash "$(dirname "$0")/../programs/${name}_test.sh" </dev/null
done <<'END'
coreutils 1K
make 256K
git 1M
gcc 8M
jq 8M
lua 8M
perl 8M
python 8M
redis 4M
sqlite 8M
END
