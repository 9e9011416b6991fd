#!/usr/bin/env bash
# Bash completes commands, options, their values, files and the command to run.
source "$(dirname "$0")/harness.sh"
set +eu
# shellcheck source=/dev/null
source /usr/share/bash-completion/bash_completion || fail "bash-completion is not installed"
source "$here/../../src/cli/completion/mmx"

# offers 'TYPED' WORD...: exactly those.
offers() {
    COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=()
    read -ra COMP_WORDS <<<"${1//=/ = }"
    [[ $1 == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _mmx "$MMX" 2>/dev/null
    local offered
    offered=$(printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | xargs)
    [[ $offered == "${*:2}" ]] || fail "'$1' offers: $offered"
}

touch saved.json
offers 'mmx c' check compare
offers 'mmx run --qui' --quiet
offers 'mmx compare -n 3 --ignore-' --ignore-failure --ignore-output
offers 'mmx run --hugepages ' auto off on
offers 'mmx run --leaks ' fail off on
offers 'mmx compare --strategy g' gc
offers 'mmx compare --lea'
offers 'mmx compare --collect ' auto never
offers 'mmx run --strategy=seg' segregated
offers 'mmx compare --strategy bump,seg' bump,segregated
offers 'mmx compare --with sys' system
offers 'mmx run -o sav' saved.json
offers 'mmx view sav' saved.json
offers 'mmx run -o x.json sha256su' sha256sum
offers 'mmx run --step=16 -- sha256su' sha256sum
