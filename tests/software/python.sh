#!/usr/bin/env bash
# python.sh MODULE - runs one of CPython's test modules on glibc and on libmmx, with every object
# from malloc. Each test must end the same way on both.
source "$(dirname "$0")/harness.sh"

export PYTHONMALLOC=malloc PYTHONDONTWRITEBYTECODE=1

# outcomes NAME [LAUNCHER...]: writes them to the file NAME.
outcomes() {
    "${@:2}" /usr/bin/python3 "$software/outcomes.py" "test.$module" "$1" >"$1.log" 2>&1 </dev/null ||
        fail "exit status $? on $1:" "$(tail -n 40 "$1.log")"
    echo "$1: $(cut -d ' ' -f 1 "$1" | sort | uniq -c | xargs)"
}

module=$1
outcomes glibc timeout "$TEST_TIMEOUT" &
MMX_OUTPUT=$scratch/reports outcomes mmx "$preload"
wait $!
grep -q '^passed ' mmx || fail "no test passed"
expect_reports reports python3
expect_same_output glibc mmx
