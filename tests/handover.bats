#!/usr/bin/env bats
# SIGUSR1: the capture so far gets a number, and recording carries on.

load incidents

setup_file() { build incidents.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

hand_over() {
    kill -USR1 "$tracer"
    wait_for tracer.log "handed over $1"
}

# The pieces are cut while a thread fires without pause, and while another sleeps in a region.
pieces_are_unbroken() {
    local regions=$1 piece
    watch_incidents "${@:2}"
    hang 1
    for piece in 1 2 3; do
        tell "number $regions"
        wait_for target.log "^done $((told - 1))\$"
        hand_over x.$piece.trc
    done
    play "nap 5"
    stop_tracer
    same "$(summary lost)" 0
    for piece in x*.trc; do
        trace2json "$piece" -o alone.pftrace 2>alone.log
        run -1 grep -E 'warning|incomplete' alone.log
    done
    convert x.3.trc x.trc x.1.trc x.2.trc
    holds "(named(\"numbered\") | unbroken and length == 3 * $regions)
           and (named(\"tick\") | unbroken and .[0].args.n == 0)
           and (named(\"ticking\") | length == 1) and (named(\"hot\") | length == 20000)
           and ([.traceEvents[] | select(.args.unfinished)] | length <= 3)
           and ([.traceEvents[] | select(.args.syscall | . == \"pause\" or . == \"ppoll\")] | length == 1)
           and named(\"request\")[0].args.blocked_ns / 1000 >= stop - named(\"numbered\")[0].ts"
}

@test "the pieces equal one recording, with auto delivery" {
    pieces_are_unbroken 8000
    (($(summary batched) > 0))
}

@test "the same with batch delivery" {
    pieces_are_unbroken 8000 --delivery batch
}

@test "the same with direct delivery" {
    pieces_are_unbroken 4000 --delivery direct
}

@test "a thread that runs flat out loses nothing between pieces" {
    watch_incidents -b 256M # room for all, however far behind the tracer falls
    play warm
    tell "heat 5000000"
    for piece in 1 2 3 4 5; do hand_over x.$piece.trc; done
    play "nap 0"
    stop_tracer
    same "$(tracer report x*.trc --json | jq '.[] | select(.name == "hot").count')" 5000000
}

@test "numbers that are taken are passed over, and a file that was moved away stays whole" {
    echo earlier >x.1.trc
    watch_incidents
    play "fail 1"
    hand_over x.2.trc
    play "fail 2"
    mv x.trc moved.trc
    hand_over "the file that was moved"
    play "fail 3"
    stop_tracer
    same "$(<x.1.trc)" earlier
    convert x.2.trc moved.trc x.trc
    same "$(count failure)" 3
}

@test "where no file can be made, SIGUSR1 gets a message and the capture stays whole" {
    mkdir place
    watch_incidents -o place/x.trc
    mv place elsewhere
    kill -USR1 "$tracer"
    wait_for tracer.log "SIGUSR1 cannot make a numbered file"
    play "fail 1"
    stop_tracer
    convert elsewhere/x.trc
    same "$(count failure)" 1
}

@test "with -o x.json the last piece is kept, to convert with the others" {
    watch_incidents -o x.json
    play "fail 1"
    hand_over x.1.trc
    play "fail 2"
    stop_tracer
    convert x.1.trc x.trc
    same "$(count failure x.json) $(count failure)" "1 2"
}
