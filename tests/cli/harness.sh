# shellcheck shell=bash
# Sourced by the tests of the mmx command.
source "$(dirname "${BASH_SOURCE[0]}")/../report/harness.sh"

# shellcheck disable=SC2034 # for the tests
subject=$TEST_BUILD/cli/subject_helper
mkdir tmp
export TMPDIR=$PWD/tmp

# mmx STATUS ARGUMENT...: runs it into the files out and err. It must leave no temporary file.
mmx() {
    echo "== mmx ${*:2}"
    local status=0
    timeout "$TEST_TIMEOUT" "$MMX" "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "exit status $status:" "$(cat out err)"
    expect_no_litter
}

expect_no_litter() {
    [[ -z $(ls -A "$TMPDIR") ]] || fail "left behind:" "$(ls -AR "$TMPDIR")"
}

# refuses STATUS PATTERN ARGUMENT...: with that one message, and no output.
refuses() {
    mmx "$1" "${@:3}"
    expect 1 "^mmx.*$2" err
    expect 0 . out
}

# ends STATUS: of the mmx that was started as the server.
ends() {
    local status=0
    wait "$server" || status=$?
    server=
    ((status == $1)) || fail "exit status $status:" "$(cat log)"
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + TEST_TIMEOUT))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never true: $*"
        sleep 0.02
    done
}

# on_terminal ARGUMENT...: runs mmx with a terminal for its output, which goes to the file out.
on_terminal() {
    python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$MMX" "$@" </dev/null >out
}
