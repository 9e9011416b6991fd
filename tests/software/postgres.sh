#!/usr/bin/env bash
# A PostgreSQL server of our own, on loopback, under pgbench. Its books must balance afterwards.
source "$(dirname "$0")/harness.sh"

PATH=$(pg_config --bindir):$PATH
unset "${!PG@}"
PGPORT=$(free_port)
PGPASSWORD=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
export PGHOST=127.0.0.1 PGPORT PGUSER=tester PGPASSWORD PGDATABASE=postgres
echo "$PGPASSWORD" >password

# The server refuses to run as root, and another user may be unable to read the build folder.
cp "$LIBMMX" .
export LIBMMX=$scratch/libmmx.so MMX_OUTPUT=$scratch/reports
touch reports
as_owner=()
if ((EUID == 0)); then
    chown -R nobody .
    as_owner=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

"$preload" "${as_owner[@]}" initdb --pgdata=data --username=tester --auth=scram-sha-256 \
    --pwfile=password --locale=C --no-sync >log 2>&1 || fail "initdb:" "$(cat log)"
"$preload" "${as_owner[@]}" postgres -D data -c listen_addresses=127.0.0.1 \
    -c unix_socket_directories= -c fsync=off >log 2>&1 &
server=$!
# Send nothing until this server, and no other, is known to have the port.
await grep -q 'ready to accept connections' log

bench() {
    echo "== pgbench $*"
    "$preload" pgbench "$@" >output 2>&1 || fail "exit status $?:" "$(cat output log)"
    grep -E '^(done|number of (transactions actually|failed))' output
}

bench --initialize --scale=5
bench --client=8 --jobs=2 --transactions=2000 --no-vacuum
bench --client=4 --jobs=2 --transactions=50 --no-vacuum --connect

answers=$(psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 <<'END'
select count(*) = 8 * 2000 + 4 * 50
    and sum(delta) = (select sum(abalance) from pgbench_accounts)
    and sum(delta) = (select sum(tbalance) from pgbench_tellers)
    and sum(delta) = (select sum(bbalance) from pgbench_branches) from pgbench_history;
set work_mem = '256MB';
select count(distinct md5(aid::text)) = 500000 from pgbench_accounts;
select pg_read_file('/proc/self/maps') like '%/libmmx.so%';
END
)
[[ $answers == $'t\nt\nt' ]] || fail "balanced, sorted, preloaded:" "$answers"

"${as_owner[@]}" pg_ctl --pgdata=data --silent stop
wait "$server" || fail "exit status $?:" "$(cat log)"
server=
if grep -E 'PANIC|terminated by signal|^mmx:' log; then fail "a process of the server died"; fi
expect_reports reports postgres
