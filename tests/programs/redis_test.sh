#!/usr/bin/env bash
# A Redis server of our own, on loopback, under redis-benchmark and across a forked snapshot.
source "$(dirname "$0")/harness.sh"

# One binary is the server and the checker, by its name. Debian ships it apart from the service.
ln -s "$(command -v redis-server || command -v redis-check-rdb)" redis-server

redis() {
    redis-cli -h 127.0.0.1 -p "$port" "$@"
}

load() {
    redis-benchmark -h 127.0.0.1 -p "$port" -q "$@" >/dev/null
}

snapshot_is_done() {
    [[ $(redis info persistence) == *rdb_bgsave_in_progress:0* ]]
}

# session LAUNCHER...: prints what the server holds after each load.
session() {
    port=$(free_port)
    rm -f dump.rdb
    : >log
    "$@" ./redis-server --bind 127.0.0.1 --port "$port" --save '' --logfile log 2>stderr &
    server=$!
    # Send nothing until this server, and no other, is known to have the port.
    await grep -q 'Ready to accept connections' log

    load -n 30000 -P 10 -r 20000 -d 200 -t set,get,sadd,hset,zadd,mset
    redis bgsave
    load -n 2000 -r 200 -d 40000 -t set,get
    await snapshot_is_done
    redis info persistence | grep rdb_last_bgsave_status:ok
    redis flushall async # frees in another thread

    load -n 10000 -d 100 -t incr,rpush
    redis get counter:__rand_int__
    redis llen mylist
    redis eval 'for i = 1, 20000 do redis.call("append", "k" .. i % 97, i) end' 0
    redis mget k{0..96}

    redis shutdown nosave
    wait "$server" || fail "exit status $?:" "$(cat log stderr)"
    server=
}

session timeout "$TEST_TIMEOUT" >expected
session "$preload" >actual
expect_one_report stderr
expect_same_output expected actual
