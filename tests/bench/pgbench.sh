#!/usr/bin/env bash
# Prints pgbench's select-only throughput on a private server: untraced, under the postgresql
# preset, and under bpftrace printing the same probes. Needs root. Usage: pgbench.sh [SECONDS]
set -euo pipefail

repository=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:-4}
# shellcheck source=tests/postgres.bash
source "$repository/tests/postgres.bash"

directory=$(mktemp -d)
watcher=
clean_up() {
    [[ -z $watcher ]] || kill -INT "$watcher"
    [[ ! -e ${PGDATA:-}/postmaster.pid ]] || postgres_control stop
    wait
    rm -rf "$directory"
}
trap clean_up EXIT
chmod 755 "$directory"
cd "$directory"

measure() {
    pgbench --select-only --no-vacuum --client=2 --time="$seconds" |
        sed -nE "s/^tps = ([0-9]+).*/$1 \1/p"
}

# measure_under NAME READY COMMAND...: once the command has printed a line that matches READY.
measure_under() {
    "${@:3}" >"$1.out" 2>&1 &
    watcher=$!
    until grep -qs "$2" "$1.out"; do
        kill -0 "$watcher" 2>/dev/null || {
            watcher=
            cat "$1.out" >&2
            exit 1
        }
        sleep 0.05
    done
    measure "$1"
    kill -INT "$watcher"
    wait "$watcher"
    watcher=
}

# Of the preset's probes, these are the ones that a select-only run fires.
# shellcheck disable=SC2028 # The escapes are for bpftrace.
bpftrace_program() {
    local probe at
    at="usdt:$(command -v postgres):postgresql"
    echo "$at:query__start { printf(\"%d %lu query__start %s\\n\", tid, nsecs, str(arg0)); }"
    echo "$at:transaction__start { printf(\"%d %lu transaction__start %d\\n\", tid, nsecs, arg0); }"
    for probe in query__done transaction__commit query__{parse,rewrite,plan,execute}__{start,done}; do
        echo "$at:$probe { printf(\"%d %lu $probe\\n\", tid, nsecs); }"
    done
    # Timers start after the probes are attached.
    echo 'interval:ms:200 { printf("attached\n"); }'
}

unset SUDO_UID SUDO_GID
postgres_install
postgres_control start
pgbench --initialize --quiet 2>/dev/null

measure untraced
measure_under tracer '^tracer: recording' \
    "$repository/tracer" -fp "$(postgres_pid)" --usdt postgresql -o pgbench.trc
measure_under bpftrace '^attached' bpftrace -e "$(bpftrace_program)"
