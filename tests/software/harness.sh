# shellcheck shell=bash
# Sourced by the runs beside it, which are too long for `make check`: scripts/software starts them.
TEST_TIMEOUT=${TEST_TIMEOUT:-900}
source "$(dirname "${BASH_SOURCE[0]}")/../programs/harness.sh"

# shellcheck disable=SC2034 # for the runs
software=$here/../software

# expect_reports FILE PROGRAM: only a program that has loaded libmmx and allocated leaves a report.
expect_reports() {
    local count
    count=$(grep -c "^mmx: $2 (pid " "$1") || fail "$2 did not run on libmmx"
    echo "$count processes of $2 ran on libmmx"
}
