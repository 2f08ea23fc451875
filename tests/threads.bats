#!/usr/bin/env bats
# The main job: attach to a threaded program, convert, and get an exact timeline.

load recording

setup_file() { build nested.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# Each begin and end lies between the program's own readings of the clock, give or take 2 us.
times_agree() {
    python3 - <<'PYTHON'
import json
trace = json.load(open("out.json"))
start = int(trace["metadata"]["start_monotonic_ns"])
last, checked = {}, 0
for event in trace["traceEvents"]:
    if event["name"] == "middle":
        last[event["tid"]] = event
    elif event["name"] == "inner":
        begin = start + round(event["ts"] * 1000)
        end = begin + round(event["dur"] * 1000)
        before, inside = int(event["args"]["before"]), int(event["args"]["inside"])
        after = int(last[event["tid"]]["args"]["after"])
        assert before - 2000 <= begin <= inside + 2000, event
        assert inside - 2000 <= end <= after + 2000, event
        checked += 1
assert checked
PYTHON
}

arrives_whole() {
    trace "$@" -- nested 1000
    same "$(count outer) $(count middle) $(count inner)" "8 8000 8000"
    same "$(jq -c '.metadata | [.lost_events, .complete]' out.json)" "[0,true]"
    same "$(jq -r '.traceEvents[] | select(.name == "thread_name").args.name' out.json |
        grep worker | sort)" "$(printf 'worker with a rather long name %d\n' {0..7})"
    times_agree
}

@test "eight threads arrive complete, named and on time, and nest in Perfetto" {
    arrives_whole
    need_perfetto
    loads_cleanly out.json
    same "$(sql out.json "select name, depth, count(*) from slice where category = 'app'
                          group by 1, 2 order by 2")" <<'ROWS'
outer,0,8
middle,1,8000
inner,2,8000
ROWS
}

@test "the same with direct delivery" {
    arrives_whole --delivery direct
    same "$(summary batched)" 0
}

@test "the same with batch delivery" {
    arrives_whole --delivery batch
    (($(summary batched) > 0))
}

@test "the same on breakpoints" {
    arrives_whole --attach breakpoint
}

@test "the same on plain uprobes, as old kernels have" {
    arrives_whole --attach perf
}
