#!/usr/bin/env bats
# A filter that kills for any call that the untraced program does not make must not kill it.

load puppet

setup_file() { build_puppet; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

@test "a filter from before the attach keeps delivery direct, and the tracer says so" {
    for delivery in auto batch; do
        trace --delivery "$delivery" -- puppet filter bare wait ready fire work 3000
        same "$(counts work) $(summary batched)" "3000 0"
        has "$(cat tracer.log)" "seccomp"
    done
}

@test "the same on breakpoints" {
    trace --attach perf -- puppet filter bare wait ready fire work 3000
    same "$(counts work)" 3000
}

@test "a filter installed just before the thread turns hot" {
    trace -- puppet wait ready fire early 60 filter bare fire work 3000
    same "$(counts early work)" "60 3000"
}

@test "a filter installed while the thread is hot, and a second tracer after the first" {
    start_target puppet wait ready heat heat filter bare fire work 3000 wait fired fire again 3000
    start_tracer -p "$target" -o out.trc
    step fired
    stop_tracer
    convert
    same "$(counts work)" 3000
    (($(summary batched) >= 6000))
    start_tracer -p "$target" -o out.trc
    finish_recording
    same "$(counts again)" 3000
}

@test "a filter before a launched program's exec and dlopen" {
    cp "$BATS_FILE_TMPDIR/puppet" copy
    # In a script, so that the tracer cannot arm the copy ahead.
    echo "puppet filter loader exec ./copy load $FIRST call 3000 fire work 3000" >script
    launch sh script
    same "$(counts constructor 'first loaded' first work gap)" "2 1 3000 3000 0"
}

@test "a filter before the exec of a static program, which opens no file" {
    build_as static puppet.c -static -DWITHOUT_PLUGINS
    launch puppet filter static exec "$BATS_FILE_TMPDIR/static" fire work 3000
    same "$(counts constructor work gap)" "2 3000 0"
}

@test "strict mode, which also forbids reading the counter" {
    trace -- puppet filter strict wait ready fire work 3000 end sys_exit
    same "$(counts work)" 3000
    trace -- puppet wait ready fire early 30 filter strict fire work 3000 end sys_exit
    same "$(counts work)" 3000
}

@test "a container runtime's filter still gets batches" {
    trace -- puppet filter container wait ready heat heat fire work 3000
    same "$(counts work)" 3000
    (($(summary batched) >= 6000))
}
