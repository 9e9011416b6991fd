# shellcheck shell=bash
# Sourced by the tests of the subcommands that read saved reports.
#
# format_1.json was saved by the first release. Every later one must open it, so never replace it.
stored=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/format_1.json
source "$(dirname "${BASH_SOURCE[0]}")/../harness.sh"
cp "$stored" old.json
heap=${heap:?} # from the harness of the reports, which is too far for shellcheck to follow

# edit FILE FILTER [JQ_OPTION...]: saves a changed copy of the stored report.
edit() {
    # shellcheck disable=SC2016 # for jq
    local helpers='def grow($part; $bytes): .[$part] += $bytes | .total += $bytes;
        def rows: .sizes[] | select(.block_size == 272);
        def process($pid; $program; $more):
            .pid = $pid | .program = $program | .command = ["/bin/\($program)", "-\($pid)"] |
            .peak |= grow("cached"; $more * 1048576);'
    jq -c "${@:3}" "$helpers $2" old.json >"$1"
}

# has LINE...: out has each, with any run of spaces for a space.
has() {
    local line
    for line; do
        tr -s ' ' <out | sed 's/^ //' | grep -qxF -- "$line" || fail "no line '$line' in:" "$(cat out)"
    done
}
