#!/usr/bin/env bats
# However the tracer ends, the target runs on with its sites off, and what was written converts.

load puppet

setup_file() { build_puppet; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# none_is_left FILE: of the BPF objects that it lists.
none_is_left() {
    local kind
    for kind in prog map link; do
        bpftool "$kind" show >listed || return
        sed -n "s/^\([0-9]*\):.*/$kind \1/p" listed
    done >present
    ! grep -qFxf "$1" present
}

@test "SIGKILL at 200 random moments harms no target, and leaves nothing in the kernel" {
    python3 "$PROGRAMS/kill_tracers.py" 200 "${SEED:-1}" >held
    grep -q '^link' held
    eventually none_is_left held
}

@test "children, with links of their own or without, go off too" {
    start_target puppet wait ready fork [ until off ] wait older \
        fork [ say younger until off ] until off reap
    start_tracer -f -p "$target" -o out.trc
    step older
    let_tracer_tick
    kill -STOP "$tracer"
    step younger
    kill -KILL "$tracer"
    finish_target
}

@test "what a command starts afterwards is not held up, and the next launch clears /tmp" {
    # shellcheck disable=SC2016 # for the inner shell
    start_target tracer -o out.trc -- sh -c \
        'echo "fifo $TRACER_CTL"; puppet wait ready; strace -o calls puppet state later'
    kill -KILL "$target"
    wait "$target" || true
    step 'later off'
    (($(grep -c '^read' calls) < 5))
    fifo=$(said fifo)
    launch puppet
    [[ $fifo == /tmp/* && ! -e $fifo ]]
}
