#!/usr/bin/env bats
# With a stalled tracer and a tiny ring, recorded + lost = fired, and no false pair appears.

load staging

setup_file() { build flood.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# start TARGET_MODE DELIVERY
start() {
    start_target flood "$1"
    start_tracer -p "$target" -o out.trc -b 64K --delivery "$2"
    step "pause 0"
}

stalled_for() {
    kill -STOP "$tracer"
    step "$1"
    kill -CONT "$tracer"
}

accounts_are_exact() {
    convert
    local lost
    lost=$(summary lost)
    ((lost > 0))
    same "$(($(summary events) + lost))" "$(said fired)"
    grep -q 'enlarge it with -b' tracer.log
    # The trace itself adds up too, and draws each loss on the thread that had it.
    same "$(jq -c '.metadata as $meta | [.traceEvents[] | select(.ph != "M")] | [
        $meta.lost_events,
        (map(select(.cat == "tracer").args.lost_events) | add),
        (map(select(.cat == "tracer").tid) | unique) == (map(select(.cat == "test" or .cat == "tracer").tid) | unique),
        (map(select(.cat == "test" and .ph != "e") | if .name == "warm" or .args.unfinished then 1 else 2 end) | add)
            + $meta.unmatched_ends + $meta.lost_events,
        (map(select(.args.end and .args.begin != .args.end)) | length)
    ]' out.json)" "[$lost,$lost,true,$(said fired),0]"
}

loses_exactly() {
    start "$@"
    stalled_for "pause 1"
    step "pause 2"
    stalled_for "pause 3"
    stop_tracer
    accounts_are_exact
}

@test "direct events that find the ring full are counted" {
    loses_exactly direct direct
    need_perfetto
    loads_cleanly out.json
}

@test "batches that find the ring full are counted" {
    loses_exactly hot auto
    (($(summary batched) > 0))
}

@test "threads that turn hot while the ring is full are counted" {
    loses_exactly direct auto
}

@test "losses before -d are counted though the thread loses more after it, and ends" {
    start_target flood direct
    start_tracer -p "$target" -o out.trc -b 64K --delivery direct -d 2s
    kill -STOP "$tracer"
    step "pause 0"
    step "pause 1"
    sleep 2
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    (($(summary events) + $(summary lost) >= $(said fired) / 3))
}

@test "the counts hold when the target ends while the tracer is stalled" {
    for mode in hot direct; do
        start "$mode" auto
        kill -STOP "$tracer"
        finish_target
        kill -CONT "$tracer"
        wait "$tracer"
        accounts_are_exact
    done
}
