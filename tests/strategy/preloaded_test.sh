#!/usr/bin/env bash
# Each strategy after the default stands up to threads and forks, runs real programs, and reports.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/../report/harness.sh"

for strategy in $(other_strategies); do
    echo "==== $strategy"
    export MMX_STRATEGY=$strategy
    MMX_RELEASE_MS=1 "$preload" "$TEST_BUILD/stress/stress" 50000 operations </dev/null ||
        fail "exit status $? from the stress program"

    same_as_glibc env PYTHONMALLOC=malloc python3 -c \
        'print(sum(map(len, {i: str(i) * (i % 50) for i in range(50000)}.values())))'
    same_as_glibc jq -nc '[range(10000) | {id: ., name: "item-\(.)"}] | sort_by(.name)'
    grep -q "; $strategy, align 16$" stderr || fail "the report names another strategy"
    MMX_STATS=line same_as_glibc perl -e '$h{$_ * 7919 % 10007} .= $_ for 1 .. 50000; print $h{1}'

    report idle.json "$heap" shuffle 0 4
    report r.json "$heap" shuffle 5000 4
    holds r.json '($said | add) as $own | $idle[0].exit as $libc | .exit |
        .requested + .not_resident == $libc.requested + $libc.not_resident + $own.requested,
        .blocks == .calls.allocations - .calls.frees' --slurpfile said out --slurpfile idle idle.json
done
