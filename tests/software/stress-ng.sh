#!/usr/bin/env bash
# stress-ng's two allocator stressors, verifying what they wrote.
source "$(dirname "$0")/harness.sh"

# stress OPTION...
stress() {
    echo "== stress-ng $*"
    rm -f reports
    # A worker that crashes is started again, and only --verbose tells of it.
    MMX_OUTPUT=reports "$preload" stress-ng --verify --oomable --metrics-brief --verbose \
        --timeout 120 "$@" >log 2>&1 || fail "exit status $?:" "$(cat log)"
    if grep -E 'fail:|error:|child died|^mmx:' log; then fail "stress-ng saw a fault"; fi
    grep -E 'metrc: .* (malloc|bigheap) +[1-9]' log || fail "no work was done:" "$(cat log)"
    expect_reports reports stress-ng
}

stress --malloc 2 --malloc-pthreads 4 --malloc-bytes 2K --malloc-max 65536 --malloc-ops 2000000
stress --malloc 2 --malloc-pthreads 2 --malloc-bytes 1M --malloc-max 512 --malloc-ops 50000 \
    --malloc-touch
stress --bigheap 2 --bigheap-growth 64K --bigheap-ops 16000
