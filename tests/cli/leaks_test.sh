#!/usr/bin/env bash
# Leaks and the collector, through run, check and compare.
# shellcheck disable=SC2016 # for other shells
source "$(dirname "$0")/harness.sh"

echo "== a leak too small to be sampled has its call site"
mmx 0 run --leaks on -o small.json "$subject" sites 3
holds small.json '.leaks | .blocks > 4, sum(.sites[].blocks) == .blocks'
mmx 0 run --leaks on --profile off -o r.json "$subject"
holds r.json '.settings.profile == null'

echo "== any process fails the run, but only at its end"
both=(--procs 'subj*' sh -c '"$0" hold 1 && "$0" keep 8 && echo finished' "$subject")
mmx 23 run --leaks fail -o both.json "${both[@]}"
expect 1 finished out
expect 1 '^mmx: subject_helper (pid [0-9]*) lost 1\.0 MiB in 1,0[0-9]* blocks$' err
mmx 0 run -q --leaks on "${both[@]}"
expect 0 . err
MMX_LEAKS=fail mmx 23 run -q "$subject" hold 1
expect 1 . err
mmx 23 run --leaks fail sh -c '"$0"; exec env -i true' "$subject"
expect 1 'sh gave no report at exit' err
mmx 7 run --leaks fail "$subject" hold 1 exit 7
mmx 0 run --leaks fail -o none.json "$subject" keep 1

echo "== a budget on leaks"
mmx 0 check none.json --max leaks.bytes=0 --max leaks.blocks=0
mmx 0 check both.json --max leaks.bytes=2M
mmx 1 check both.json --max leaks.blocks=1000
expect 1 'largest size: 1,\?0[0-9]* B, ' out
mmx 1 check small.json --baseline none.json --max-growth leaks.bytes=1K
expect 1 'call site that grew most: branch' out
mmx 0 run -qo r.json "$subject" hold 1
mmx 2 check r.json --max leaks.bytes=1G
expect 1 '^UNKNOWN  *leaks.bytes: it takes --leaks on' out
refuses 2 "no figure 'leaks.total'.* or leaks.bytes" check r.json --max leaks.total=0
refuses 2 "no figure 'exit.bytes'" check r.json --max exit.bytes=0

echo "== the collector bounds what is lost"
mmx 0 run --strategy gc -o r.json "$subject" hold 100
check_sums r.json
holds r.json '.peak.total < (30 | mib)'
mmx 0 compare -n 1 --json --strategy gc "$subject" hold 100
holds out '.for_memory == "mmx strategy=gc", .candidates[1].parts.requested < (30 | mib)'
mmx 2 compare --leaks on true
