#!/usr/bin/env bats
# Which processes -p and -f record, and that the rest are left alone.

load puppet

setup_file() { build_puppet; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# start_another COMMAND...: a second target, $another, which takes its steps when 8 is closed.
start_another() {
    mkfifo another.in
    "$@" <another.in >another.log 2>&1 3>&- 7>&- &
    another=$!
    started+=("$another")
    exec 8>another.in
    wait_for another.log '^ready'
}

@test "several PIDs are recorded until the last has ended" {
    start_target puppet wait ready fire one 3
    start_another puppet wait ready fire two 5
    start_tracer -p "$target,$another" -o out.trc 8>&-
    finish_target
    exec 8>&-
    wait "$tracer"
    convert
    same "$(counts one two) $(pids one) $(pids two)" "3 5 $target $another"
}

@test "-f records children present and future, and their children" {
    trace -f -- puppet fork [ fork [ say ready until on fire old 2 ] until on reap ] \
        wait parent fork [ fire young 3 fork [ fire youngest 4 ] reap ] reap fire parent 5
    same "$(counts old young youngest parent gap)" "2 3 4 5 0"
}

has_no_memory() { ! grep -q . "/proc/$1/maps"; }
has_ended() { ! kill -0 "$1" 2>/dev/null; }

# The first process of a PID namespace stays in its exit until the others have been waited for.
@test "-f does not wait for ever for a child that was already exiting" {
    start_target unshare --pid puppet fork [ nap 99999 ] fork [ nap 99999 ] wait ready fire parent 5
    read -r first _ <"/proc/$target/task/$target/children" || true
    kill -KILL "$first"
    eventually has_no_memory "$first"
    start_tracer -f -p "$target" -o out.trc
    finish_target
    eventually has_ended "$tracer"
    same "$(summary events)" 10
}

@test "-f on a shell without probes records the programs that it starts, and marks their gaps" {
    trace -f -- sh -c 'echo ready; read -r line; puppet until on fire work 3; true'
    same "$(counts work) $(unarmed)" "3 puppet"
}

@test "a program that ends before it can be armed has its gap marked too" {
    start_target sh -c 'echo ready; read -r line; puppet fire work 3; echo finished'
    start_tracer -f -p "$target" -o out.trc
    kill -STOP "$tracer"
    step finished
    kill -CONT "$tracer"
    wait "$tracer"
    convert
    same "$(counts work) $(unarmed)" "0 puppet"
}

@test "an exec is followed, by whichever thread" {
    cp "$BATS_FILE_TMPDIR/puppet" copy
    trace -- puppet wait ready fire one 1 exec puppet fire two 2 exec ./copy until on fire three 3 \
        thread [ exec puppet until on fire four 4 ] join
    same "$(counts one two three four)" "1 2 3 4"
    has "$(unarmed)" copy
}

@test "a library loaded after attaching is recorded, and its gap is marked" {
    start_target puppet wait ready load "$FIRST" loop [ call 1 ]
    start_tracer -p "$target" -o out.trc
    step
    eventually is_written first
    stop_tracer
    convert
    same "$(unarmed)" first.so
    has "$(cat tracer.log)" "before they were armed"
}

@test "without -f a child is not recorded, and goes off while its parent stays on" {
    for method in auto perf; do
        trace --attach "$method" -- puppet wait ready heat heat \
            fork [ fire child 300 until off ] reap state parent fire parent 5
        same "$(counts child parent gap) $(said parent)" "0 5 0 on"
    done
}

@test "a parent that forks all the time loses nothing to the disarming of its children" {
    trace -- puppet wait ready repeat 200 [ fork [ fire child 1 ] fire parent 10 reap ]
    same "$(counts child parent gap)" "0 2000 0"
}

@test "a vfork child, which runs on its parent's memory, costs the parent no event" {
    trace -f --delivery batch -- puppet wait ready vfork [ repeat 20 [ fire child 1 nap 2 ] ] \
        heat heat fire parent 77
    same "$(counts child parent gap)" "20 77 0"
    run ! grep seccomp tracer.log
    for follow in -f --no-sched; do
        trace "$follow" -- puppet wait ready heat heat fire parent 7 vfork [ fire child 3000 ] fire parent 7
        same "$(counts child parent gap)" "3000 14 0"
    done
}

@test "another process of the same binary stays off" {
    start_another puppet wait ready state older fire bystander 3
    start_target puppet wait ready fire work 3 8>&-
    start_tracer -p "$target" -o out.trc 8>&-
    same "$(puppet state newer fire bystander 3)" "newer off"
    exec 8>&-
    wait "$another"
    finish_recording
    same "$(counts work bystander) $(said older another.log)" "3 0 off"
}

@test "a hot library that is loaded over and over leaves a bounded number of mappings" {
    local reload=(load "$FIRST" call 1 unload)
    start_target puppet load "$FIRST" wait ready unload repeat 512 [ "${reload[@]}" ] \
        loop [ "${reload[@]}" ] wait looped wait early repeat 100 [ "${reload[@]}" ] heat heat wait late
    start_tracer -p "$target" -o out.trc --delivery batch
    step
    wait_for tracer.log "delivery is direct from now on for .*first.so"
    step early
    let_tracer_work
    before=$(wc -l <"/proc/$target/maps")
    step late
    (($(wc -l <"/proc/$target/maps") - before < 10))
    finish_target
    wait "$tracer"
    same "$(summary lost)" 0
}

@test "-f waits for a child whose fork the ring had no room for" {
    start_target puppet wait ready repeat 300 [ fork [ ] reap ] fork [ wait alone fire late 3 ]
    start_tracer -f -p "$target" -o out.trc -b 64K
    kill -STOP "$tracer"
    step alone
    wait "$target"
    kill -CONT "$tracer"
    let_tracer_work
    exec 7>&-
    wait "$tracer"
    convert
    same "$(counts late)" 3
}

@test "a program that came and went while the ring was full has its gap marked" {
    start_target sh -c 'echo ready; read -r line; seq 400 | while read -r line; do (:); done
        puppet fire work 3; echo finished; read -r line || :'
    start_tracer -f -p "$target" -o out.trc -b 64K
    kill -STOP "$tracer"
    step finished
    kill -CONT "$tracer"
    finish_recording
    same "$(counts work) $(unarmed)" "0 puppet"
}

@test "a library whose path is too long for the kernel's record of loads is still found" {
    local deep
    printf -v deep '%0250d' 0
    start_target bash -c "for _ in {1..17}; do mkdir $deep; cd $deep; done; cp '$FIRST' .
        exec puppet wait ready load ./first.so wait loaded"
    start_tracer -p "$target" -o out.trc
    step loaded
    wait_for out.trc "$deep"
    stop_tracer
    convert
    has "$(jq -c '[.traceEvents[].args.cause]' out.json)" unarmed
}

@test "a reused PID or TID gets a track of its own" {
    cat >reuse <<'SHELL'
for name in first second; do
    echo 499 >/proc/sys/kernel/ns_last_pid
    puppet pid process fire "$name" 1
done
puppet repeat 2 [ namesake 700 [ pid thread fire threaded 1 ] ]
SHELL
    unshare --pid --fork --mount-proc tracer -o out.trc -- sh reuse >target.log 2>tracer.log
    convert
    same "$(said process | uniq) $(said thread | uniq)" "500 700"
    same "$(counts first second) $(tracks threaded)" "1 1 2"
    [[ $(pids first) != "$(pids second)" ]]
}

@test "a second tracer is refused, from another /proc too, and the first is undisturbed" {
    start_target puppet wait ready heat heat fire before 70 wait fired fire after 70
    start_tracer -p "$target" -o out.trc
    step fired
    run -1 tracer -p "$target" -o second.trc -d 1s
    has "$output" "already being recorded"
    run -1 unshare --mount-proc tracer -p "$target" -o second.trc -d 1s
    has "$output" "already being recorded"
    run -1 tracer check -p "$target"
    has "$output" "another tracer"
    [[ ! -e second.trc ]]
    finish_recording
    same "$(counts before after gap)" "70 70 0"
}

@test "and on a child, or after another thread's exec, before the first has heard of them" {
    start_target puppet wait ready fork [ pid child nap 99999 ] thread [ exec puppet wait again ] join
    start_tracer -f -p "$target" -o out.trc
    kill -STOP "$tracer"
    step again
    wait_for target.log child
    run tracer -p "$(said child)" -o second.trc -d 1s
    kill -KILL "$(said child)"
    has "$output" "already being recorded"
    run -1 tracer -p "$target" -o second.trc -d 1s
    has "$output" "already being recorded"
}

@test "locks on a process's files do not pass for a tracer" {
    start_target puppet wait ready fire work 3
    start_another python3 -c '
import fcntl, os, sys
for file in os.pidfd_open(int(sys.argv[1])), os.open("/proc/" + sys.argv[1], os.O_RDONLY):
    fcntl.flock(file, fcntl.LOCK_EX)
print("ready", flush=True)
sys.stdin.read()' "$target"
    start_tracer -p "$target" -o out.trc 8>&-
    finish_target
    wait "$tracer"
    same "$(summary events)" 6
}

# A tracer comes and goes on another process of the binary.
trace_another() {
    start_another puppet wait ready until on fire theirs 7
    exec 8>&-
    tracer -p "$another" -o another.trc 2>another-tracer.log 7>&-
    trace2json another.trc -o another.json
    same "$(count theirs another.json) $(count ours another.json)" "7 0"
}

@test "two tracers on one binary do not disturb each other, nor each other's children" {
    start_target puppet wait ready fire ours 1 fork [ wait forked fire child 3 ] reap fire ours 1
    start_tracer -f -p "$target" -o out.trc
    step forked
    let_tracer_tick
    trace_another
    finish_recording
    same "$(counts ours child theirs gap)" "2 3 0 0"
}

@test "nor a process whose main thread exits while it is recorded" {
    start_target puppet wait ready thread [ outlive wait alone fire ours 3 ] end thread
    start_tracer -p "$target" -o out.trc
    step alone
    let_tracer_tick
    trace_another
    finish_recording
    same "$(counts ours)" 3
}

@test "nor a child that has come and gone before its own tracer has had a turn" {
    start_target puppet wait ready fork [ wait forked fire child 3 ] reap
    start_tracer -f -p "$target" -o out.trc
    kill -STOP "$tracer"
    step forked
    trace_another
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    convert
    same "$(counts child gap)" "3 0"
}

# A perf event that fails on a dying process takes its probe out of the others that have no link.
@test "children that die young cost their siblings nothing" {
    trace -f --attach perf -- puppet wait ready \
        repeat 200 [ fork [ repeat 25 [ fire child 1 nap 1 ] ] nap 5 ] reap
    same "$(counts child gap)" "5000 0"
}

# With few descriptors, the links of the programs that have ended are closed many times over.
@test "programs that come and go cost the forked children beside them nothing" {
    ulimit -n 200
    launch puppet repeat 300 [ spawn [ puppet fire program 1 ] \
        fork [ repeat 10 [ fire child 1 nap 5 ] ] nap 3 ] reap
    same "$(counts child program)" "3000 300"
}

# A thread that ends just as it is attached to can cost an event or two, and a gap marks that.
@test "nor do they turn off a process whose threads come and go after its main one" {
    build relay.c -O1
    ulimit -n 200
    launch sh -c 'relay 1000 & seq 400 | while read -r line; do relay 1; done; wait'
    (($(counts leg) > 1300))
}

# plugin_loads COUNT: sets `loads` to the steps that load so many plug-ins.
plugin_loads() {
    local i
    loads=()
    for ((i = 1; i <= $1; i++)); do
        cp "$FIRST" "$i.so"
        loads+=(load "./$i.so")
    done
}

@test "nor do they cost a descriptor for each child and each of its other modules" {
    plugin_loads 12
    cp "$BATS_FILE_TMPDIR/puppet" other
    ulimit -n 300
    launch puppet "${loads[@]}" repeat 30 [ fork [ repeat 20 [ fire child 1 nap 100 ] ] ] \
        repeat 150 [ spawn [ ./other fire program 1 ] nap 5 ] reap
    same "$(counts child program)" "600 150"
    run ! grep "open files" tracer.log
}

@test "a process that there are too few descriptors for gets one message, and a gap to its end" {
    plugin_loads 60
    start_target puppet wait ready "${loads[@]}" wait loaded nap 500
    ulimit -n 100
    start_tracer -p "$target" -o out.trc
    step loaded
    wait_for tracer.log "raise the limit on open files"
    finish_recording
    same "$(grep -c "open files" tracer.log)" 1
    (($(events out.json 'select(.name == "gap").dur | floor' | sort -n | tail -n 1) > 500000))
}

has_gaps() { convert && (($(counts gap) == $1)); }

# When a library is overwritten, its links are closed at once, and so are those of ended programs.
@test "a child that the closing of links turns off goes on again, and has its gap marked" {
    cp "$FIRST" plugin.so
    start_target puppet load ./plugin.so wait ready unload spawn [ puppet until on ] reap \
        fork [ wait forked fire child 3 ] reap
    start_tracer -f --attach perf -p "$target" -o out.trc
    step forked
    eventually has_gaps 1
    cat "$OTHER" >plugin.so
    eventually has_gaps 2
    finish_recording
    same "$(counts child gap)" "3 2"
}

@test "150 plug-ins are recorded with 1,024 descriptors" {
    plugin_loads 150
    ulimit -n 1024
    trace -- puppet "${loads[@]}" wait ready load ./1.so call 1 load ./150.so call 1
    same "$(counts first gap)" "2 0"
}
