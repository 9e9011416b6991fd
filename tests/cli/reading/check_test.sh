#!/usr/bin/env bash
# mmx check exits with 0 on a pass, 1 over budget, and 2 when it cannot tell.
source "$(dirname "$0")/harness.sh"

echo "== a limit may be reached, but not passed"
for pair in peak.total=4741824,4741823 peak.total=4.6M,4.5MiB exit.holes=1921K,1920K \
    peak.rss=8M,7M exit.blocks=802,801 exit.allocations=8071,8070 peak.overhead=93%,92.9% \
    peak.internal=0.4%,0.3% peak.external=44.6%,44.5%; do
    mmx 0 check old.json --max "${pair%,*}"
    mmx 1 check old.json --max "${pair%=*}=${pair#*,}"
done
mmx 1 check old.json --max exit.failures=0 --max peak.overhead=50%
has "pass exit.failures is 0, limit 0" "OVER peak.overhead is 93.0%, limit 50.0% (+43.0 pt)" \
    "largest part: holes, 1.9 MiB" "largest size: 272 B slots, 1.9 MiB" \
    "largest call site: row_add < main, 1.9 MiB"

echo "== growth names its cause, which is not what shrank"
edit new.json '.peak |= (grow("rounding"; 1048576) | rows.rounding += 1048576 |
    grow("holes"; -1572864) | grow("cached"; 1048576 - 50000) | .sites[3].rounding += 1048576)'
mmx 0 check new.json --baseline old.json --max-growth peak.total=10.1% --max-growth peak.rounding=1M
mmx 1 check new.json --baseline old.json --max-growth peak.total=10%
has "OVER peak.total is 5.0 MiB, was 4.5 MiB, limit 5.0 MiB (+106 B)" \
    "part that grew most: rounding, +1.0 MiB" "size that grew most: 272 B slots, +1.0 MiB" \
    "call site that grew most: page_new < main, +1.0 MiB"
mmx 0 check new.json --baseline old.json --max-growth peak.internal=30%
mmx 1 check new.json --baseline old.json --max-growth peak.internal=29%

echo "== the worst process counts"
edit many.json 'process(1; "big"; 50), (process(2; "leaky"; 0) | .exit.blocks = 5000)'
mmx 1 check many.json --max exit.blocks=1000
has "process: leaky (pid 2), the worst of 2"
mmx 0 check many.json --max exit.blocks=1000 --program big

echo "== any process that failed is pointed out"
edit failed.json 'process(1; "cc1"; 50), (process(2; "make"; 0) | .exit_status = 2)'
mmx 0 check failed.json --max peak.total=1G
expect 1 '^mmx: make (pid 2) exited with status 2$' err
mmx 0 check many.json --baseline failed.json --max-growth peak.total=1G
expect 1 '^mmx: in the baseline, make (pid 2) exited with status 2$' err
edit failed.json 'process(range(1; 10); "grep"; 0) | .exit_status = 1'
mmx 0 check failed.json --max peak.total=1G
expect 3 'exited with status 1$' err
expect 1 '^mmx: 9 processes in all ' err

echo "== what cannot be told never passes"
refuses 2 'absent.json: No such file' check absent.json --max peak.total=1G
refuses 2 'absent.json: No such file' check old.json --baseline absent.json --max-growth peak.total=1G
refuses 2 'no process matches' check old.json --program other --max peak.total=1G
refuses 2 'nothing to check' check old.json
refuses 2 'needs --baseline' check old.json --max-growth peak.total=5%
refuses 2 'needs --max-growth' check old.json --baseline old.json --max peak.total=1G
refuses 2 "no figure 'peak.totl'.* total requested" check old.json --max peak.totl=1G
refuses 2 "no figure 'total'" check old.json --max total=1G
refuses 2 'expected FIGURE=LIMIT' check old.json --max peak.total
for budget in peak.total={,5%,-1,1.5,1X,"1,000",99999999999999999999} peak.external={15,1M} exit.blocks=1K; do
    refuses 2 "${budget%=*} needs a" check old.json --max "$budget"
done

run 0 MMX_OUTPUT=short.json "$heap" add 1000 100
mmx 2 check short.json --max peak.rss=1G --max peak.total=1G
has "UNKNOWN peak.rss: only MMX_STATS=full and mmx run record it"
mmx 2 check old.json short.json --max peak.rss=1G
mmx 1 check short.json --max peak.total=1K --max peak.rss=1G
mmx 2 check short.json --baseline old.json --max-growth peak.total=5%
expect 1 '^UNKNOWN .*only one of' out

edit killed.json '.reason = "interval" | .killed_by = 9'
mmx 2 check killed.json --max peak.total=1G
mmx 1 check killed.json --max peak.total=1M
mmx 0 check killed.json --max peak.total=1G --allow-unfinished
mmx 2 check old.json --baseline killed.json --max-growth peak.total=5%

echo "== nor does a killed command whose largest process had finished"
edit job.json 'process(1; "cc1"; 50), (process(2; "make"; 0) | .reason = "checkpoint" | .killed_by = 15)'
mmx 2 check job.json --max peak.total=1G
has "make (pid 2) was killed, or still ran; --allow-unfinished accepts that"
mmx 2 check old.json --baseline job.json --max-growth peak.total=5%
mmx 0 check job.json --max peak.total=1G --allow-unfinished
mmx 0 check job.json --max peak.total=1G --program cc1
