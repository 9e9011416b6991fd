#!/usr/bin/env bash
# The `full` report lists the holes of the strategies that count them, and headers as housekeeping.
source "$(dirname "$0")/../report/harness.sh"

for case in {first,next,best,worst,nearest}-fit:16 bitmap:0 bump:0; do
    export MMX_STRATEGY=${case%:*}
    header=${case#*:}
    echo "== $MMX_STRATEGY"
    report r.json "$heap" add 10000 96 thin 4
    holds r.json ".exit | .largest_hole == 3 * (96 + $header), (.hole_sizes[] | select(.min_size == 256) |
        .max_size == 511, (.count | near(2500; 1)), .bytes == .count * 3 * (96 + $header))"

    report r.json "$heap" add 20000 16
    holds r.json ".exit | .metadata - .statistics - 20000 * $header | . >= 0 and . < 65536"

    run 0 MMX_STATS=full "$heap" add 10000 96 thin 4 add 1 3000000
    expect 1 "^Holes between blocks at peak; the largest is $((3 * (96 + header))) B\.$" err
    expect 1 '^ *256 - *511 *2,[45][09][09] ' err
done

echo "== without headers, the short report only estimates what was asked for"
run 0 MMX_STRATEGY=bitmap "$heap" add 100000 20
expect 1 'requested by the program *~1\.9 ' err

report r.json MMX_STRATEGY=segregated "$heap" add 10 10
holds r.json '.exit | has("largest_hole") | not'
