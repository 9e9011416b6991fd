#!/usr/bin/env bash
# Reports from a program that goes on: on a signal, at intervals, and at MMX_LIMIT.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/harness.sh"

await() {
    local tries
    for ((tries = 0; tries < 6000; tries++)); do
        if "$@"; then return; fi
        sleep 0.01
    done
    touch stop
    fail "never true: $*"
}

has_lines() {
    [[ -f $2 ]] && (($(wc -l <"$2") >= $1))
}

# serve [NAME=VALUE...] COMMAND...: starts it, and waits until it has said its pid.
serve() {
    rm -f stop out ./*.json
    run 0 "$@" &
    server=$!
    await has_lines 1 out
    pid=$(jq .pid out)
}

stop() {
    touch stop
    wait $server
}

for level in short full; do
    for state in "sleep 0" "churn 2"; do
        # shellcheck disable=SC2086 # words
        serve MMX_STATS=$level MMX_PROFILE=on MMX_SIGNAL=USR2 MMX_OUTPUT=r.json \
            "$heap" add 10000 5000 setuid $state idle
        for number in 1 2 3; do
            kill -USR2 "$pid"
            await has_lines $number r.json
        done
        stop
        check_sums r.json
        holds r.json '.exit.requested > 49000000, .reason == if .number < 4 then "signal" else "exit" end,
            has("exit_status") == (.number == 4)'
        expect 4 '' r.json
    done
done

echo "== intervals, each to its own file"
serve MMX_INTERVAL=20ms MMX_OUTPUT=%n.json "$heap" idle
await has_lines 1 3.json
stop
holds 3.json '.reason == "interval", .number == 3, .exit.time_ms >= 50, (.timeline | length) > 2'

echo "== a reader never sees part of a Prometheus file"
serve MMX_INTERVAL=10ms MMX_OUTPUT=m.prom "$heap" churn 1 idle
await test -f m.prom
for _ in $(seq 100); do
    [[ $(tail -n 1 m.prom) == mmx_live_blocks* ]] || fail "it is cut"
done
stop

echo "== the report at exit replaces a live one that saw the heap just above its peak"
run 0 MMX_INTERVAL=10ms MMX_OUTPUT=m.prom \
    "$heap" untouched 1 $((100 * MIB)) untouched 1 500000 sleep 100 thin 0
expect 1 '^mmx_running{.*} 0$' m.prom

echo "== a forked child answers for itself"
serve MMX_SIGNAL=SIGRTMIN+3 MMX_OUTPUT=%p.json "$heap" fork idle
kill -s RTMIN+3 "$pid"
await has_lines 1 "$pid.json"
stop
holds "$pid.json" ".pid == $pid"

echo "== the program's own use of the signal comes first"
run 0 MMX_SIGNAL=USR2 "$heap" handle sleep 50
expect 1 '"handled":1' out
expect 1 '^mmx: ' err
run 0 MMX_STATS=off dash -c "trap '' USR2; MMX_STATS=line MMX_SIGNAL=USR2 exec '$heap'"
expect 1 '^mmx: MMX_SIGNAL has no effect' err

echo "== our thread does not keep a process alive"
run 0 MMX_INTERVAL=1h MMX_STATS=full "$heap" pthread_exit
expect 1 '^mmx: heap_helper (pid [0-9]*), exit 0 ' err
expect 1 '^= process RSS' err

echo "== many failed writes give one warning"
run 0 MMX_INTERVAL=10ms MMX_OUTPUT=/dev/full "$heap" sleep 100
expect 1 '' err

echo "== only the first refusal is reported, with the heap as it then was"
report r.json MMX_LIMIT=20M "$heap" exhaust 1000 exhaust 100 thin 0
expect 2 '' r.json
holds r.json '.refused == 1000, if .number == 1
    then .reason == "limit" and .exit.requested > (18 | mib) else .exit.requested < 1000 end'
run 0 MMX_LIMIT=20M "$heap" refuse $((30 * MIB))
expect 1 '^mmx: heap_helper (pid [0-9]*), MMX_LIMIT refused 31,457,280 B after ' err
run 0 "$heap" refuse $((1 << 60))
expect 1 '^mmx: ' err
