#!/usr/bin/env bats
# The training example, on a real OpenCL device, as Perfetto and XLA's converter see it.

load recording

STEPS=12

setup_file() {
    need_root
    cd "$BATS_FILE_TMPDIR" || return
    unset SUDO_UID SUDO_GID
    make -s -C "$REPOSITORY" "${BUILD:-build}/examples/train"
    tracer -o train.trc -- "$REPOSITORY/${BUILD:-build}/examples/train" "$STEPS" >train.log
    trace2json train.trc
}
setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "it learns, and its loss is a counter" {
    same "$(jq '[.traceEvents[] | select(.ph == "C").args.value] | "\(length) \(last < first / 4)"' \
        -r train.json)" "$STEPS true"
    has "$(<train.log)" "step $((STEPS - 1)): loss 0."
}

@test "each kernel and copy is in its step, under its annotation, with an arrow from its launch" {
    need_perfetto
    loads_cleanly train.json
    same "$(sql train.json "
        select track.name, work.name, extract_arg(launch.arg_set_id, 'args.activity'),
               count(distinct step.id)
        from flow join slice launch on slice_out = launch.id join slice work on slice_in = work.id
        join thread_track on work.track_id = thread_track.id join thread track using (utid)
        join slice step on step.name = 'step' and
             extract_arg(step.arg_set_id, 'args.step') = extract_arg(work.arg_set_id, 'args.step')
        where launch.name = 'launch' and launch.ts <= work.ts and
              work.ts + work.dur <= step.ts + step.dur
        group by 1, 2, 3 order by min(work.ts)")" <<ROWS
copies,upload,upload,$STEPS
kernels,forward::layer1,dense,$STEPS
kernels,forward::layer2,dense,$STEPS
kernels,forward::output,dense,$STEPS
kernels,backward,loss,$STEPS
kernels,backward::output,backprop,$STEPS
kernels,backward::output,descend,$STEPS
kernels,backward::layer2,backprop,$STEPS
kernels,backward::layer2,descend,$STEPS
kernels,backward::layer1,descend,$STEPS
copies,download,download,$STEPS
ROWS
}

@test "each closure is joined to its schedule, in the trace for Perfetto too" {
    need_perfetto
    trace2json train.trc -o train.pftrace
    loads_cleanly train.pftrace
    same "$(arrows train.pftrace arg | awk -F, '$1 != "" && $1 "" == $2 ""' | sort -u | wc -l)" \
        $((4 * (STEPS + 1)))
}

@test "XLA's converter shows the host and the device, with arguments" {
    need_xla
    trace2json train.trc -o train.xplane.pb
    same "$(xplane-dump --viewer train.xplane.pb | jq -sr '
        (map(select(.name == "process_name") | {"\(.pid)": .args.name}) | add) as $planes
        | .[] | select(.args.step == "3" and (.name == "forward::layer2" or .args.shard == "1"))
        | "\($planes["\(.pid)"]) \(.name) \(.args.activity // .args.batch)"' | sort)" <<'ROWS'
/device:CUSTOM:opencl:0 forward::layer2 dense
/host:CPU sample 4
ROWS
}

@test "a bad count, or no device, gets a message" {
    local train=$REPOSITORY/${BUILD:-build}/examples/train
    run -2 "$train" many
    has "$output" "usage: train"
    OCL_ICD_VENDORS=$BATS_TEST_TMPDIR run -1 "$train"
    has "$output" "no OpenCL device"
}
