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

# shows CAPTURE FILTER: jq's filter must be true of the report's rows, by name.
shows() {
    same "$(tracer report "$1" --json | jq "INDEX(.name) | $2")" true
}

@test "the guide finds the contended lock" {
    follow "A contended lock"
    shows lock.trc '.["lock cache"].blocked_ns > .read.total_ns'
    grep -E '^1\. .* lock cache \[cache\]' guide.log
    # The very slowest may be one that was preempted.
    tracer report lock.trc --name 'lock cache' --slowest 5 | grep -E 'syscall="futex" waker="worker [1-4]"'
    eval "$(sed -n 's/^ *trace  *//p' guide.log)"
    (($(count fetch slowest-1.json) > 0))
}

@test "the guide finds the starved pool, and no contention in the healthy server" {
    follow Guide
    follow "A starved pool"
    shows good.trc '.["lock cache"].p90_ns * 2 < .read.p50_ns'
    shows pool.trc '.request.queue_ns > 2 * .request.total_ns'
    same "$(grep -c 'request  *worker' guide.log)" 1
}

@test "the guide finds the rare slow read" {
    follow "A rare slow read"
    shows read.1.trc '.request | .max_ns > 200e6 or .unfinished > 0'
    # A stall of the machine makes other requests slow, and one of them may have fired first.
    run -0 tracer report read*.trc --name request --slowest 20
    [[ $output == *key=301*'syscall="read" waker="storage"'* ]]
}
