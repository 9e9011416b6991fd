#!/usr/bin/env bash
# redis.sh COMMANDS: starts a server on a socket in the current folder, pipes the file to it, and
# stops it. The client is not preloaded, and is far smaller, so the peak RSS is the server's.
set -euo pipefail

client() {
    LD_PRELOAD='' redis-cli -s redis.socket "$@"
}

# One binary is the server and the checker, by its name. Debian ships it apart from the service.
exec {log}< <(exec -a redis-server redis-check-rdb --port 0 --unixsocket redis.socket --save '')
server=$!
trap 'kill "$server"' EXIT
grep -qi 'ready to accept connections' <&"$log"

client --pipe <"$1"
client dbsize
client zcard rank:0
client shutdown nosave
trap - EXIT
wait "$server"
