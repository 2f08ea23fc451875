#!/usr/bin/env bats
# What a batching thread still has staged is collected from outside, however it ends.

load staging

setup_file() { build endings.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

start() {
    start_target endings "$1" 5000
    start_tracer -p "$target" -o out.trc
}

nothing_is_missing() {
    convert
    (($(summary batched) >= 5000))
    same "$(summary lost)" 0
    ticks_are 0 5000
    same "$(events out.json 'select(.name == "open").args.unfinished')" true
}

survives() {
    local status=0
    start "$1"
    finish_target || status=$?
    same "$status" "${2:-0}"
    wait "$tracer"
    nothing_is_missing
}

@test "the last events survive return from main" { survives return; }
@test "the last events survive the thread's exit" { survives thread-exit; }
@test "the last events survive _exit" { survives _exit; }
@test "the last events survive exec" { survives exec; }
@test "the last events survive exec from another thread than the main one" { survives thread-exec; }
@test "the last events survive SIGKILL" { survives kill 137; }

@test "the last events survive SIGSEGV" {
    ulimit -c 0
    survives segv 139
}

@test "the last events survive a stop while the thread is idle" {
    start idle
    step fired
    stop_tracer
    nothing_is_missing
}

@test "the last events survive a stop while the thread spins" {
    start spin
    step fired
    stop_tracer
    nothing_is_missing
}

@test "the last events survive a death that the tracer sleeps through" {
    start idle
    step fired
    kill -STOP "$tracer"
    kill -KILL "$target"
    wait "$target" || true
    kill -CONT "$tracer"
    wait "$tracer"
    nothing_is_missing
}

@test "an idle thread's events reach the file at the next tick, four times a second" {
    start idle
    step fired
    let_tracer_tick
    kill -KILL "$tracer"
    convert
    ticks_are 0 5000
    same "$(jq .metadata.complete out.json)" false
}
