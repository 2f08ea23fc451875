#!/usr/bin/env bats
# tracer.hpp: code that was instrumented for TensorFlow or Paddle, traced for real.

load recording

setup_file() {
    build ported.cpp -std=c++11 -Wpedantic
    compile listeners.o "$PROGRAMS/listeners.cpp" -c -fvisibility=hidden
    compile plugin.o "$PROGRAMS/listeners.cpp" -c -fPIC -DPLUGIN
}
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# compile OUTPUT INPUT [FLAG...]
compile() {
    "${CXX:-c++}" -O2 "${STRICT[@]}" -I"$REPOSITORY/usdt" -pthread -o "$BATS_FILE_TMPDIR/$1" "${@:2}"
}

# A line for each region and instant: category, name and arguments.
slices() {
    jq -r '.traceEvents[] | select(.ph | test("[Xib]")) | select(.cat != "sched")
           | "\(.cat) \(.name) \(.args // {} | del(.on_cpu_ns, .runnable_ns, .blocked_ns))"' out.json
}

target_output() {
    tail -n +2 target.log
}

@test "a schedule and a run with the same arg are joined by a flow" {
    trace --no-sched -- ported closures
    same "$(slices)" <<'ROWS'
schedule_closure ScheduleClosure {"arg":11}
schedule_closure ScheduleClosure {"arg":12}
schedule_closure ScheduleClosure {"arg":14}
schedule_closure by name {}
schedule_closure ScheduleClosure {"arg":13}
run_closure RunClosure {"arg":12}
run_closure RunClosure {"arg":13}
run_closure by name {}
run_closure RunClosure {"arg":11}
compute Compute {}
compute a#b=c# {}
compute Compute {"arg":11}
ROWS
    same "$(target_output)" "enabled: 1 0"
    same "$(jq -r '.traceEvents[] | select(.name == "thread_name").args.name' out.json | sort |
        xargs)" "runner scheduler"
    need_perfetto
    loads_cleanly out.json
    same "$(arrows out.json arg | xargs)" ", 11,11 12,12 13,13"
}

@test "TraceMe takes text or a callable, and name#key=value# has arguments" {
    trace -- ported traceme
    same "$(slices)" <<'ROWS'
traceme literal {}
traceme string {"n":-1}
traceme piece {}
traceme TraceMe {}
traceme port {"old":1}
traceme encoded {"least":"-9223372036854775808","most":"18446744073709551615","zero":0}
traceme op:type {"real":0.1,"small":0.1,"yes":1,"level":3,"shape":"[2,3]"}
traceme appended {"a":1,"b":"two","tf_op":"op:type","c":3}
traceme successor {}
traceme step {"step_num":7,"step":7}
traceme instant {"i":1,"step":7}
traceme activity {"step":7}
ROWS
    same "$(events out.json 'select(.name == "activity").ph' | xargs)" "b e"
}

@test "both kinds of ScopedAnnotation name device work" {
    trace -- ported annotations
    same "$(slices)" <<'ROWS'
gpu net::layer::unit 3 {"activity":"kernel"}
traceme host {"annotation":"net::layer"}
ROWS
}

@test "RecordEvent's type is its category, and role and attr are arguments" {
    trace -- ported paddle
    same "$(slices | grep -v typed)" <<'ROWS'
UserDefined default {"role":"kOrdinary"}
Operator string {"role":"kInnerOp"}
UserDefined with attr {"role":"kOrdinary","attr":"an attr"}
Memcpy all {"role":"kSpecial","attr":""}
Forward early {"role":"kUniqueOp"}
ROWS
    same "$(slices | awk '/typed/ { print $1 }' | xargs -n 9)" <<'ROWS'
Operator Dataloader ProfileStep CudaRuntime Kernel Memcpy Memset UserDefined OperatorInner
Forward Backward Optimization Communication PythonOp PythonUserDefined DygraphKernelLaunch StaticKernelLaunch UserDefined
ROWS
    trace -e 'operator_inner, RunClosure' -- ported paddle closures
    same "$(slices | cut -d' ' -f1 | uniq | xargs)" "OperatorInner run_closure"
}

@test "levels may be run-time values, and a callable runs only if its event is on" {
    trace -- ported levels
    same "$(target_output | xargs)" "called: 0 1 2 3 4 info active: 1 0"
    same "$(slices | awk '$2 == "phi" { print $3 }' | xargs) $(count default)" "0 1 2 3 4 1"

    trace -l 1 -- ported levels
    same "$(target_output | xargs)" "called: 0 1 active: 1 0"
    same "$(slices | awk '$2 == "phi" { print $3 }' | xargs) $(count default)" "0 1 0"

    trace -l 9 -e traceme -- ported levels
    same "$(target_output | xargs)" "called: 0 1 2 3 4 5 8 9 10 info five active: 1 1"
    same "$(slices | cut -d' ' -f1 | uniq -c | xargs)" "11 traceme"

    trace -l 8 -e '!traceme' -- ported levels
    same "$(target_output | xargs)" "called: active: 0 0"
    same "$(slices | awk '$2 == "phi" { print $3 }' | xargs)" "0 1 2 3 4 5 8"
}

@test "nothing is allocated or called while off or masked" {
    same "$(ported idle </dev/null | tail -1)" "0 allocations, 0 calls"
    trace -e '!traceme' -- ported idle
    same "$(target_output)" "0 allocations, 0 calls"
    trace -- ported idle
    has "$(target_output)" ", 4 calls"
}

@test "off, each class costs a few instructions" {
    local mode empty extra
    compile hpp_cost "$REPOSITORY/tests/bench/hpp_cost.cpp"
    instructions() {
        valgrind --tool=callgrind --callgrind-out-file=/dev/null --toggle-collect='loop_*' \
            hpp_cost "$1" 1000 </dev/null 2>&1 | awk '/Collected/ { print int($4 / 1000) }'
    }
    empty=$(instructions empty)
    ((empty > 0))
    for mode in callable annotation named_region port_traceme phi_run_time; do
        extra=$(($(instructions "$mode") - empty))
        ((0 < extra && extra <= 8))
    done
}

@test "the queries follow the tracer" {
    same "$(env -u TRACER_LOG_DIR ported queries </dev/null | xargs)" \
        "ready active: 0 0 0 0 directory: . . ids: 1 1 1 ScheduleClosure RunClosure Compute Unknown"
    TRACER_LOG_DIR=/logs trace -- ported queries
    has "$(target_output | xargs)" "active: 1 1 1 1 directory: /logs /logs"
}

@test "clang without optimisation gives the same trace, from C++20" {
    local parts=(closures traceme annotations paddle levels)
    CXX=clang++ compile unoptimised "$PROGRAMS/ported.cpp" -O0 -std=c++20 -Wpedantic
    trace -- ported "${parts[@]}"
    slices >expected
    trace -- unoptimised "${parts[@]}"
    same "$(slices)" <expected
    run -0 tracer list "$BATS_FILE_TMPDIR/unoptimised"
    ((${#lines[@]} < 40))
}

@test "a program has only the categories that it uses, even beside a disabled file" {
    cat >one.cpp <<'SOURCE'
#include <tracer.hpp>
void FUNCTION(const char *name)
{
    tracer::phi::RecordEvent event(name, tracer::phi::TracerEventType::Forward, 2);
}
SOURCE
    echo 'void off(const char *), on(const char *); int main() { off("off"); on("on"); }' >main.cpp
    compile off.o one.cpp -c -O0 -DFUNCTION=off -DTRACER_DISABLE
    compile one "$BATS_FILE_TMPDIR/off.o" one.cpp main.cpp -DFUNCTION=on
    same "$(tracer list "$BATS_FILE_TMPDIR/one" | awk 'NR > 1 { print $1, $2, $3 }')" \
        "Forward RecordEvent any"
    tracer -o out.json -- one
    same "$(slices)" 'Forward on {"role":"kOrdinary"}'
}

@test "TRACER_DISABLE leaves no probe, and an Engine still works" {
    CXX=clang++ compile disabled "$PROGRAMS/ported.cpp" -O0 -std=c++14 -DTRACER_DISABLE
    same "$(disabled traceme paddle idle </dev/null | tail -1)" "0 allocations, 0 calls"
    same "$(readelf -SW "$BATS_FILE_TMPDIR/disabled" | grep -E 'tracer|stapsdt|probes')" ""
    compile disabled "$PROGRAMS/listeners.cpp" -O0 -DTRACER_DISABLE
    same "$(disabled </dev/null | tail -1)" "main: push:main trace:main delete delete"
}

@test "a collector and an Engine serve every plug-in, under every linker" {
    local linker flags
    for linker in bfd gold lld mold; do
        flags=("-fuse-ld=$linker" "-Wl,--gc-sections" -s -pthread)
        "${CXX:-c++}" "${flags[@]}" "$BATS_FILE_TMPDIR/listeners.o" -o listeners -ldl
        "${CXX:-c++}" "${flags[@]}" "$BATS_FILE_TMPDIR/plugin.o" -o early.so -shared
        cp early.so late.so
        tracer -o out.json -- ./listeners ./early.so ./late.so </dev/null >target.log
        same "$(target_output)" <<'LINES'
main: event:1 start:3 push:main trace:main delete delete stop
early: event:1 start:3 push:plugin trace:plugin delete stop
late: event:1 start:3 push:plugin trace:plugin delete stop
unloaded: 1
removed:
LINES
        same "$(count main) $(count plugin)" "2 3"
    done
    same "$(./listeners </dev/null | tail -1)" "main: push:main trace:main delete delete"
}

@test "bpftrace fires the sites, without adding what is masked to a recording" {
    start_target ported levels
    start_bpftrace "usdt:$BATS_FILE_TMPDIR/ported:tracer:Operator_begin { @fired = count() }"
    start_tracer -p "$target" -o out.json -l 2 -e Operator
    finish_target
    wait "$tracer"
    wait "$bpftrace"
    has "$(<bpftrace.log)" "@fired: 9"
    same "$(slices | cut -d' ' -f2,3 | xargs)" "phi 0 phi 1 phi 2"
}
