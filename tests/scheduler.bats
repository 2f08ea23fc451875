#!/usr/bin/env bats
# Scheduler context: planted ways of spending time, and what the trace and the report make of them.

load incidents

setup_file() { build waits.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# reported NAME FILTER: jq's filter must be true of that row of the report.
reported() {
    tracer report out.trc --json | jq -c --arg name "$1" '.[] | select(.name == $name)' | tee row.log
    jq -e "$2" row.log >/dev/null
    [[ -s row.log ]]
}

# waits_in NAME: "STATE SYSCALL WAKER" for each wait of over 30 ms that began asleep in the region.
waits_in() {
    jq -r --arg name "$1" '.traceEvents | (.[] | select(.name == $name)) as $region | .[]
        | select(.cat == "sched" and .ph == "X" and .tid == $region.tid and .dur > 30000
                 and .ts >= $region.ts and .ts < $region.ts + $region.dur and .name != "preempted")
        | .args | "\(.state) \(.syscall) \(.waker)"' out.json
}

# The name of the slice that each arrow to a wait for `read` or a futex comes from.
wakers() {
    sql out.json "select o.name from flow join slice o on slice_out = o.id join slice i on slice_in = i.id
                  where i.dur > 30e6 order by i.ts"
}

@test "the report tells sleeping, spinning, contention and starvation apart" {
    trace -- waits sleep 100 spin 50 contend 200 starve 50
    reported sleep '.blocked_ns >= 99e6 and .on_cpu_ns < 10e6'
    reported spin '.on_cpu_ns >= 47e6 and .blocked_ns < 5e6'
    reported contend '.blocked_ns >= 100e6 and .on_cpu_ns < 10e6'
    reported starve '.runnable_ns > 75e6 and .on_cpu_ns >= 47e6 and .blocked_ns < .runnable_ns / 4'
    same "$(waits_in sleep)" "sleeping clock_nanosleep timer"
    has "$(waits_in contend)" "sleeping futex holder"
    holds '.traceEvents | any(.cat == "sched" and .name == "preempted")'
    holds '[.traceEvents[] | select(.args.on_cpu_ns)]
           | length >= 3 and all((.dur * 1000 | round) == (.args | .on_cpu_ns + .runnable_ns + .blocked_ns))'
}

agrees_with_cpu_clock() {
    trace -- waits mix 40 starve 100
    holds 'named("mix") + named("starve")
           | length == 2 and all(.args | .on_cpu_ns / .cpu_ns | . > 0.95 and . < 1.05)'
}

# Time that a hypervisor steals is on the CPU for the scheduler, but not for the thread's clock.
@test "on-CPU time agrees with the thread's own CPU clock to 5%" {
    eventually agrees_with_cpu_clock
}

@test "an arrow comes from the waker: a thread, one that never fired, or another process" {
    trace -f -- waits contend 200 silent 200 child 200
    has "$(waits_in silent)" "sleeping read silent"
    has "$(waits_in child)" "sleeping read waits"
    holds '[.traceEvents[] | select(.ph == "s" or .ph == "f").cat] | unique == ["sched"]'
    need_perfetto
    loads_cleanly out.json
    has "$(wakers | xargs)" "hold wake answer"
}

@test "a waker that is not recorded is named, without an arrow" {
    trace -- waits child 200
    same "$(waits_in child)" "sleeping read waits"
    holds "[.traceEvents[] | select(.args.syscall == \"read\").args.waker_tid] | . != [] and all(. != $target)"
    holds '.traceEvents | all(.ph != "s")'
}

@test "a thread that wakes another by ending goes by the name that it gave itself" {
    trace -- waits join 200
    same "$(waits_in join)" "sleeping futex joined"
}

@test "wake-ups that race with going to sleep lose no time" {
    trace -- waits race 3000 spin 20
    reported race '.on_cpu_ns + .runnable_ns + .blocked_ns == .total_ns and .on_cpu_ns > 0'
    reported spin '.blocked_ns < 2e6 and .on_cpu_ns > 19e6'
}

no_nap_is_missing() {
    holds "[named(\"nap\")[].args | select(.slept == 1)]
           | length > $1 and all(.blocked_ns + .runnable_ns > 0)"
}

# Some kernels run no BPF program while certain tasks have the CPU, and so hide a thread's return.
@test "every sleep that the kernel counts is in the trace, to the thread's end" {
    trace -- waits doze 4000
    no_nap_is_missing 2000
}

@test "short waits that the kernel still holds at the stop are in the trace" {
    start_target waits doze 17 hang 0
    start_tracer -p "$target" -o out.trc
    step hanging
    stop_tracer
    convert out.trc
    no_nap_is_missing 0
}

@test "a thread that is stopped by a signal is drawn as stopped" {
    start_target waits stop 0
    start_tracer -p "$target" -o out.trc
    step stopping
    wait_for "/proc/$target/status" '^State:.T'
    sleep 0.1
    kill -CONT "$target"
    finish_target
    wait "$tracer"
    convert out.trc
    has "$(waits_in stop)" "stopped "
    reported stop '.blocked_ns >= 100e6'
}

@test "--no-sched leaves it all out" {
    trace --no-sched -- waits sleep 20
    holds '.traceEvents | all(.cat != "sched" and .args.blocked_ns == null)'
    reported sleep '.blocked_ns == null and .total_ns >= 20e6'
}

@test "lost waits are counted apart, and leave a small ring to the events" {
    start_target waits chatter 400
    start_tracer -p "$target" -o out.trc -b 64K --delivery direct
    kill -STOP "$tracer"
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    has "$(<tracer.log)" "scheduler records were lost"
    convert out.trc
    same "$(count mark) $(summary lost) $(jq .metadata.lost_events out.json)" "400 0 0"
    has "$(tracer report out.trc)" "scheduler records"
}

@test "a rerun passes diff, and a region made twice as slow fails it" {
    for run in before:20 again:20 slower:40; do
        trace -- waits repeat "${run#*:}"
        mv out.trc "${run%:*}.trc"
    done
    run -0 tracer diff before.trc again.trc --fail-above 40
    run -1 tracer diff before.trc slower.trc --fail-above 40
    has "$(grep work <<<"$output")" slower
}
