#!/usr/bin/env bats
# Runs the commands of docs/guide.md, and checks that they show what it says.

load recording

setup_file() { build ../../usdt/examples/server.c; }
teardown() { end_recording_test; }

setup() {
    begin_recording_test
    mkdir -p build/examples
    ln -s "$(command -v tracer)" "$(command -v trace2json)" .
    ln -s "$(command -v server)" build/examples
}

# follow HEADING: runs that section's commands, and leaves what they said in guide.log.
follow() {
    sed -n "/^#* $1/,/^## /s/^    \\$ \\(sudo \\)\\?//p" "$REPOSITORY/docs/guide.md" >commands
    [[ -s commands ]]
    bash -e commands >>guide.log 2>&1
}

# shows CAPTURE FILTER [OPTION...]: jq's filter must be true of the report's rows, by name.
shows() {
    tracer report "$1" --json "${@:3}" | jq -e "INDEX(.name) | $2" >/dev/null
}

@test "the guide finds the contended lock" {
    follow "A contended lock"
    shows lock.trc '.["lock cache"].blocked_ns > .read.total_ns'
    grep -E 'syscall="futex" waker="worker [1-4]"' guide.log
    eval "$(sed -n 's/^ *trace  *//p' guide.log)"
    (($(count read slowest-1.json) > 0))
}

@test "the guide finds the starved pool, and no contention in the healthy server" {
    follow Guide
    follow "A starved pool"
    shows good.trc '.["lock cache"].blocked_ns < .read.total_ns / 2'
    shows pool.trc '.request.queue_ns > 5 * .request.total_ns'
    same "$(grep -c 'request  *worker' guide.log)" 1
}

@test "the guide finds the rare slow read" {
    follow "A rare slow read"
    has "$(<guide.log)" "key=301"
    has "$(<guide.log)" 'syscall="read" waker="storage"'
}
