#!/usr/bin/env bash
# The command finds its library, and does the README's work.
source "$(dirname "$0")/harness.sh"
on_mmx=(env -u LD_LIBRARY_PATH)

run 0 mmx run -o r.json -- bash -c 'printf -v text %2000000s; exit'
holds r.json '.peak.requested > 2000000'
run 0 mmx view r.json -o r.html
expect 1 '^</html>' r.html
run 1 mmx check r.json --max peak.total=1M
run 0 mmx compare --runs 1 --with system --json -- ls /
holds out '[.candidates[].name] == ["system", "mmx"]'

man 1 mmx | grep 'MMX RUN' || fail "there is no manual page"
[[ -s $(dirname "$(command -v mmx)")/../share/bash-completion/completions/mmx ]] ||
    fail "there is no completion"
