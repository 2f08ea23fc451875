#!/usr/bin/env bats
# Batch delivery is safe, and gives the trace that direct delivery does.

load staging

setup_file() {
    build stress.c
    build scribble.c
    build seeded.c
}
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# Each thread's events in order, without times or what depends on them.
shape() {
    jq -c '.traceEvents as $all
        | ($all | map(select(.name == "thread_name") | {(.tid | tostring): .args.name}) | add) as $names
        | [$all[] | select(.ph != "M" and .ph != "e") | [$names[.tid | tostring], .ph, .cat, .name, .args]]
        | group_by(.[0])[][]' out.json
}

@test "a seeded program gives the same trace under all three deliveries" {
    for seed in 1 2; do
        trace --no-sched --delivery direct -- seeded "$seed"
        same "$(summary batched)" 0
        shape >direct.txt
        (($(wc -l <direct.txt) > 10000))
        for delivery in auto batch; do
            trace --no-sched --delivery "$delivery" -- seeded "$seed"
            (($(summary batched) > 0))
            shape | cmp - direct.txt
        done
    done
}

@test "a thread that is not hot stays direct, and takes no memory" {
    trace -- stress cold
    same "$(summary direct) $(summary batched) $(said areas)" "300 0 0"
}

@test "probes in signal handlers may interrupt probes" {
    trace --no-sched -- stress interrupted
    recorded_all
    (($(said signals) > 0))
    same "$(grep -c '"name":"handler"' out.json)" "$(said signals)"
    same "$(grep -c '"name":"tick"' out.json)" "$(said ticks)"
    run -1 grep -qE 'unfinished|"ph":"b"' out.json
}

@test "a fork in the middle of a batch neither repeats nor loses the parent's events" {
    trace -- stress forked
    recorded_all
    same "$(said child)" 0
    ticks_are 0 20000
}

@test "a followed child starts with nothing of its parent's batch" {
    trace -f -- stress forked
    same "$(said child) $(summary lost)" "0 0"
    same "$(jq -c '[.traceEvents[] | select(.name == "tick")] | group_by(.pid)
                   | map([.[0].args.i, length]) | sort' out.json)" "[[0,20000],[100,19900]]"
    same "$(count across)" 1
}

@test "a tracer may attach, detach or be killed, and attach again" {
    start_target stress sessions
    for round in 0 1 2; do
        start_tracer -p "$target" -o out.trc
        step "round $round"
        if ((round == 1)); then
            kill -KILL "$tracer"
            wait "$tracer" || true
            continue
        fi
        stop_tracer
        convert
        (($(summary batched) >= 5000))
        same "$(summary lost) $(count open)" "0 1"
        ticks_are $((round * 5000)) $(((round + 1) * 5000))
    done
    same "$(grep -c /dev/zero "/proc/$target/maps")" 1
    finish_target
}

@test "a direct event follows staged ones whose slot has been paged out" {
    trace -- stress paged_out
    recorded_all
    ticks_are 0 310
}

@test "a thread does not inherit the slot of a dead one with its id" {
    start_target unshare --pid --kill-child --mount-proc stress namesakes
    start_tracer -f -p "$target" -o out.trc
    step staging
    kill -STOP "$tracer"
    step ended
    kill -CONT "$tracer"
    finish_recording
    same "$(said tid | xargs) $(count tick)" "700 700 6000"
    recorded_all
    ticks_are 0 3000
}

@test "10,000 short-lived threads all batch, and nothing grows" {
    start_target stress churn
    start_tracer -p "$target" -o out.trc --delivery batch
    step early
    local target_before tracer_before
    target_before=$(anonymous_kib "$target")
    tracer_before=$(anonymous_kib "$tracer")
    step late
    (($(anonymous_kib "$target") - target_before < 256))
    same "$(grep -c /dev/zero "/proc/$target/maps")" 1
    under_asan tracer || (($(anonymous_kib "$tracer") - tracer_before < 1024))
    finish_target
    wait "$tracer"
    recorded_all
    (($(summary batched) >= 30000))
}

@test "a thread's order holds across 150 plug-ins, staged and direct" {
    build numbered_plugin.c -shared -fPIC
    build numbered_host.c
    for i in {1..150}; do cp "$BATS_FILE_TMPDIR/numbered_plugin" "$i.so"; done
    trace -- numbered_host ./*.so
    recorded_all
    ticks_are 0 "$(said fired)"
}

@test "the tracer survives a target that scribbles on its staging memory, and says so" {
    for scribble in "records random" "records ff" "numbers random" "numbers ff" "all random" "all 00"; do
        # shellcheck disable=SC2086 # two arguments
        start_target scribble $scribble
        start_tracer -p "$target" -o out.trc
        step scribbled
        stop_tracer
        finish_target
        grep -q 'warning: .*staging memory.*damaged' tracer.log
        (($(summary lost) < 100000))
        convert
        same "$(jq '.metadata.lost_events' out.json)" "$(summary lost)"
    done
}

# Runs a command that takes ./clocksource for the kernel's choice of clock.
with_own_clocksource() {
    # shellcheck disable=SC2016 # for the inner shell
    exec unshare --mount sh -c 'mount --bind clocksource \
        /sys/devices/system/clocksource/clocksource0/current_clocksource && exec "$@"' sh "$@"
}

@test "where the kernel distrusts the counter, auto stays direct and says why" {
    echo hpet >clocksource
    (with_own_clocksource tracer -o out.trc -- seeded 1 </dev/null >/dev/null 2>tracer.log)
    grep -q "delivery stays direct: the kernel's clock source" tracer.log
    same "$(summary batched)" 0
    run -0 with_own_clocksource tracer check
    has "$output" "auto stays direct: the kernel's clock source"
}

@test "if the kernel comes to distrust the counter, threads that batch go direct" {
    cat /sys/devices/system/clocksource/clocksource0/current_clocksource >clocksource
    start_target stress demoted
    with_own_clocksource tracer -p "$target" -o out.trc 2>tracer.log 3>&- 7>&- &
    tracer=$!
    started+=("$tracer")
    wait_for tracer.log recording
    step staging
    echo hpet >clocksource
    wait_for tracer.log "delivery is direct from now on"
    finish_target
    wait "$tracer"
    recorded_all
    same "$(said batching)" 0
}

sanitized() {
    for case in "$@"; do
        trace --no-sched -- stress_sanitized "$case"
        recorded_all
        run -1 grep -E 'Sanitizer|runtime error' target.log
    done
}

@test "staging is clean under ASan and UBSan" {
    build stress.c -fsanitize=address,undefined -o "$BATS_FILE_TMPDIR/stress_sanitized"
    sanitized threads interrupted forked
}

@test "staging is clean under TSan" {
    build stress.c -fsanitize=thread -o "$BATS_FILE_TMPDIR/stress_sanitized"
    sanitized threads forked # TSan holds signals back, so none would interrupt a probe.
}
