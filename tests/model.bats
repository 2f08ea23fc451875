#!/usr/bin/env bats
# The whole event model, from the macros of a real program to what the real readers see.

load recording

setup_file() { build model.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# Perfetto draws these arrows, by the argument n at their ends, from JSON and from its own format.
has_arrows() {
    local trace
    need_perfetto
    trace2json out.trc -o out.pftrace
    for trace in out.json out.pftrace; do
        loads_cleanly "$trace"
        same "$(arrows "$trace" n | grep -v '^,\|,$' | xargs)" "$1"
    done
}

# values FILTER: a line for each of the program's regions and instants.
values() {
    jq -r '.traceEvents[] | select((.ph | test("[Xib]")) and .cat != "sched") | '"$1" out.json
}

@test "flows cross threads, fan out, reuse ids, and have instants at either end" {
    trace -- model flows
    has_arrows "10,11 10,12 20,21 20,22 22,30 30,31"
}

@test "batch delivery gives the same events as direct" {
    local scenes=(flows spans steps annotations) shape='[.ph, .name, .args.step, .args.annotation]'
    trace --no-sched --delivery direct -- model "${scenes[@]}"
    events out.json "$shape" | sort >direct
    trace --no-sched --delivery batch -- model "${scenes[@]}"
    (($(summary batched) > 0))
    same "$(events out.json "$shape" | sort)" <direct
}

@test "a flow crosses processes with its step, and prefers a source in its own" {
    tracer -o out.trc -- model processes </dev/null
    trace2json out.trc
    same "$(values 'select(.name == "take") | "\(.args.n):\(.args.step)"' | xargs)" "11:5 12:5"
    same "$(values .pid | sort -u | wc -l)" 2
    has_arrows "10,11 10,12 30,31"
}

@test "a span that ends on another thread, or does not nest, is async" {
    trace -- model spans
    same "$(values '"\(.name) \(.ph)"' | xargs)" "request b first X second b scope X escaping b"
    same "$(values 'select(.name == "request").args | "\(.path) \(.status)"')" "/ 200"
    trace2json out.trc -o out.pftrace
    need_perfetto
    loads_cleanly out.json
    loads_cleanly out.pftrace
    trace-rows out.json >expected
    same "$(trace-rows out.pftrace)" <expected
}

@test "a step is an event's own, its flow's, its region's, or the only one open" {
    trace -- model steps
    same "$(values '"\(.name): \(.args.step)"')" <<'ROWS'
before any: null
one: 1
nested: 1
give: 1
beside the only one: 1
two: 2
take: 1
inside take: 1
take: 1
inside take: 1
own: -3
beside two: null
ROWS
}

@test "device work has its own times and tracks, and a lane where it overlaps" {
    trace -- model devices
    same "$(jq -r --arg origin "$(tail -1 target.log)" '
        def names(kind): map(select(.name == kind) | {"\(.pid) \(.tid // "")": .args.name}) | add;
        (($origin | tonumber) - (.metadata.start_monotonic_ns | tonumber)) as $zero
        | .traceEvents | (map(del(select(.name == "process_name").tid)) | names("process_name"))
        as $devices | names("thread_name") as $resources | .[] | select(.cat == "gpu")
        | [$devices["\(.pid) "], $resources["\(.pid) \(.tid)"], .name,
           (.ts * 1000 - $zero | round), (.dur // 0 | . * 1000 | round)] | join(", ")' out.json)" \
        <<'ROWS'
gpu:0, stream 1, long, 10000, 20000
gpu:0, dma, copy, 15000, 10000
gpu:0, stream 1 (lane 2), overlapping, 20000, 20000
gpu:0, stream 1, reported first, 50000, 10000
nic, queue 0, interrupt, 70000, 0
gpu:0, stream 1, backwards, 90000, 0
ROWS
    need_perfetto
    loads_cleanly out.json
}

@test "device work is named by the annotation at its begin, or else at its flow's out" {
    trace -- model annotations
    same "$(values '[.name, .args.activity, .args.annotation, .args.step] | join("|")')" <<'ROWS'
step|||4
launch||net::conv|4
second launch|||4
net::conv|by flow||4
plain|||
here|at its begin||4
ROWS
    has_arrows "1,10 2,50"
}

@test "invalid UTF-8 and a flow without a source give valid files" {
    trace -e '!untaken' -- model abuse
    trace-rows out.json >expected
    has "$(<expected)" '"literal \ufffd"'
    need_perfetto
    need_xla
    for format in csv pftrace xplane.pb; do
        trace2json out.trc -o "out.$format"
        same "$(trace-rows "out.$format")" <expected
    done
    loads_cleanly out.json
    loads_cleanly out.pftrace
}

@test "a million flows that nobody takes convert in bounded memory" {
    tracer -b 128M -o out.trc -- model abuse </dev/null 2>tracer.log
    same "$(summary lost)" 0
    within_64_mib trace2json out.trc -o -
}

@test "-o writes each format in one step, and leaves no capture" {
    local format
    need_perfetto
    need_xla
    mkdir out
    for format in json json.gz pftrace xplane.pb csv; do
        tracer -o "out/x.$format" -- model devices </dev/null
        same "$(trace-rows "out/x.$format" | jq -r '"\(.[3]) \(.[1])"' | sort | xargs)" \
            "copy 10000 long 20000 overlapping 20000 reported first 10000"
    done
    tracer -o out/x.folded -- model steps </dev/null
    grep -E 'two;take [0-9]+$' out/x.folded
    same "$(cd out && echo *)" "x.csv x.folded x.json x.json.gz x.pftrace x.xplane.pb"
}

@test "if converting fails, the capture is kept and named" {
    local status=0
    start_target model steps
    start_tracer -p "$target" -o x.json
    mkdir x.json
    finish_target
    wait "$tracer" || status=$?
    same "$status" 1
    trace2json "$(sed -n 's/.*the capture is kept in \(.*\); .*/\1/p' tracer.log)" -o out.json
    same "$(count take)" 2
}
