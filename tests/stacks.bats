#!/usr/bin/env bats
# --stacks: the user stack of each long wait, by name, whatever becomes of the process or its files.

load recording

setup_file() {
    build sleeper.c -fno-omit-frame-pointer
    build sleeper.c -fno-omit-frame-pointer -shared -fPIC -o "$BATS_FILE_TMPDIR/libsleeper.so"
}
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# stacks SYSCALL [TRACE.json]: those of the waits in that call, a line each, outermost last.
stacks() {
    jq -r --arg call "$1" '.traceEvents[] | .args | select(.state == "sleeping" and .syscall == $call) |
                           .stack // "none" | gsub("\n"; " ")' "${2:-out.json}"
}

# matches TEXT PATTERN
matches() {
    [[ $1 =~ $2 ]] || same "$1" "$2"
}

@test "a wait has its callers, through libc, which has no frame pointers" {
    trace --stacks -- sleeper
    matches "$(stacks clock_nanosleep)" '^clock_nanosleep nanosleep usleep nap main .* _start$'
    # Here libc uses the frame pointer's register for something else.
    trace --stacks -- sleeper thread
    matches "$(stacks futex)" ' pthread_cond_clockwait wait_for_condition work [^ ]+ [^ ]+$'
    trace -- sleeper
    same "$(stacks clock_nanosleep)" none
}

@test "frame pointers carry a stack past what is copied of it, up to 64 frames" {
    trace --stacks -- sleeper deep 9
    matches "$(stacks clock_nanosleep)" ' usleep nap (descend ){10}main '
    trace --stacks -- sleeper deep 100
    matches "$(stacks clock_nanosleep)" ' usleep nap( descend){60}$'
}

@test "static, non-PIE and frame-pointer-less programs have names, and stripped ones offsets" {
    for flags in -static -no-pie; do
        build sleeper.c "$flags" -fomit-frame-pointer -o other
        trace --stacks -- ./other
        matches "$(stacks clock_nanosleep)" ' usleep nap main '
    done
    strip -o bare other
    trace --stacks -- ./bare
    matches "$(stacks clock_nanosleep)" ' usleep bare\+(0x[0-9a-f]+) '
    same "$(addr2line -fe other "${BASH_REMATCH[1]}" | head -n 1)" nap
}

@test "a stack that is read after its process has exited and its program is deleted has names" {
    cp "$BATS_FILE_TMPDIR"/{sleeper,libsleeper.so} .
    strip libsleeper.so
    start_target ./sleeper plugin ./libsleeper.so
    rm sleeper
    start_tracer -p "$target" -o out.json --stacks
    step loaded
    kill -STOP "$tracer"
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    matches "$(stacks clock_nanosleep)" ' usleep nap nap_in_library call_plugin main '
}

@test "a child that comes and goes while the tracer is stalled has names" {
    start_target sleeper fork
    start_tracer -fp "$target" -o out.json --stacks
    kill -STOP "$tracer"
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    matches "$(stacks clock_nanosleep)" ' usleep nap main '
}

# Lets the target go on to its `read`, and makes that wait a long one.
hang() {
    step hanging
    eventually is_asleep_in "$target" pipe
    sleep 0.05
}

@test "a wait that is still going on has its stack, at the stop and in a snapshot" {
    start_target sleeper hang
    start_tracer -p "$target" -o out.json --stacks
    hang
    stop_tracer
    matches "$(stacks read)" 'read .*hang main '

    start_target sleeper hang
    start_tracer -p "$target" -o flight.trc --stacks --last 10s --trigger 'hang>50ms' --after 0
    kill -STOP "$tracer"
    hang
    kill -CONT "$tracer"
    eventually convert flight.1.trc
    matches "$(stacks read)" 'read .*hang main '
    stop_tracer
}

@test "stacks are defined again in each numbered capture" {
    start_target sleeper twice
    start_tracer -p "$target" -o out.trc --stacks
    step napped
    kill -USR1 "$tracer"
    wait_for tracer.log 'handed over'
    finish_target
    wait "$tracer"
    for piece in out.1.trc out.trc; do
        convert "$piece"
        matches "$(stacks clock_nanosleep)" ' usleep nap main '
    done
}

@test "--stacks with --no-sched is a usage error" {
    run -2 tracer --stacks --no-sched -- true
    has "$output" "--no-sched leaves out"
}
