#!/usr/bin/env bats
# Under sudo the tracer acts as the user; without root, it does what its capabilities allow.

load puppet

USER_ID=65534

setup_file() {
    build_puppet
    # Somewhere that the user can reach, which the checkout may not be.
    PUBLIC=$(mktemp -d /tmp/tracer-test.XXXXXX)
    export PUBLIC
    chmod 755 "$PUBLIC"
    cp "$REPOSITORY/tracer" "$BATS_FILE_TMPDIR/puppet" "$PUBLIC"
}

teardown_file() { rm -rf "$PUBLIC"; }

setup() {
    begin_recording_test
    PATH=$PUBLIC:$PATH
    cd "$(mktemp -d -p "$PUBLIC")" && chown "$USER_ID:$USER_ID" .
}

teardown() { end_recording_test; }

under_sudo() {
    SUDO_UID=$USER_ID SUDO_GID=$USER_ID SUDO_USER=nobody "$@"
}

AS_USER=(setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups)

# with_only CAPABILITIES COMMAND...
with_only() {
    "${AS_USER[@]}" --inh-caps "$1" --ambient-caps "$1" "${@:2}"
}

@test "under sudo the command runs as the user, with no capabilities, and is recorded" {
    # shellcheck disable=SC2016 # for the inner shell
    under_sudo launch sh -c 'id -u; id -G; echo "$USER ${SUDO_UID-none}"
        grep -E "^Cap(Prm|Eff|Amb)" /proc/self/status | cut -f2 | uniq; puppet fire work 3'
    same "$(xargs <target.log)" "$USER_ID $USER_ID nobody none 0000000000000000"
    same "$(counts constructor work gap)" "1 3 0"
}

@test "under sudo what is written belongs to the user" {
    under_sudo tracer -b 64K -o out.trc -- puppet fire work 1
    under_sudo tracer -b 64K -o out.json -- puppet fire work 1
    under_sudo tracer -b 64K --logdir logs -- puppet fire work 1
    same "$(stat -c %u:%g out.trc out.json logs logs/*.trc | uniq)" "$USER_ID:$USER_ID"
    same "$(stat -c %a out.trc)" 600
}

@test "under sudo an output that the user could not write is refused, and left as it was" {
    mkdir closed
    echo precious | tee roots.trc roots.json >closed/file
    ln -s closed/file link.trc
    ln -s closed/file link.json
    ln -s closed/new dangling.trc
    for name in roots.trc roots.json link.trc link.json dangling.trc closed/new.trc closed/new.json; do
        run -125 under_sudo tracer -b 64K -o "$name" -- puppet fire work 1
        has "$output" "Permission denied"
    done
    run -125 under_sudo tracer -b 64K --logdir closed/logs -- puppet fire work 1
    same "$(cat roots.* closed/* | xargs)" "precious precious precious"
}

@test "under sudo a command that only root could run is refused" {
    cp "$PUBLIC/puppet" roots && chmod 700 roots
    run -126 under_sudo tracer -b 64K -o out.trc -- ./roots
}

need_multi_link() {
    tracer check | grep -q 'ok.*uprobe_multi' || skip "this kernel wants CAP_SYS_ADMIN for uprobes"
}

@test "CAP_BPF and CAP_PERFMON are enough for the user's own processes, as check says" {
    need_multi_link
    start_target "${AS_USER[@]}" puppet wait ready until on fire work 3000
    run -0 with_only +bpf,+perfmon tracer check -p "$target"
    has "$output" "auto stays direct"
    step
    with_only +bpf,+perfmon tracer -p "$target" -o out.trc 2>tracer.log
    convert
    same "$(counts work) $(summary batched)" "3000 0"
    with_only +bpf,+perfmon tracer -o out.trc -- sh -c 'puppet fire launched 3; true'
    convert
    same "$(counts constructor launched gap)" "1 3 0"
}

@test "the capabilities that check names for batching are enough for it" {
    need_multi_link
    run -0 with_only +bpf,+perfmon tracer check
    has "$output" "CAP_CHECKPOINT_RESTORE and CAP_DAC_OVERRIDE"
    with_only +bpf,+perfmon,+checkpoint_restore,+dac_override \
        tracer -o out.trc -- puppet heat heat fire work 70 2>tracer.log
    (($(summary batched) >= 140))
}

@test "a user may be in thousands of groups" {
    setpriv --groups "$(seq -s, 1000000000 1000002000)" tracer -b 64K -o out.trc -- puppet fire work 3
    convert
    same "$(counts work)" 3
}

@test "list names a library that the user cannot open" {
    cp "$(cc -print-file-name=libm.so.6)" gone.so
    start_target "${AS_USER[@]}" env LD_PRELOAD="$PWD/gone.so" puppet wait ready
    rm gone.so
    run -0 "${AS_USER[@]}" tracer list -p "$target"
    has "$output" "gone.so (deleted), which is left out"
}

@test "what is lacking is named, by check and by a recording" {
    start_target puppet wait ready
    for held in -all:"CAP_BPF and CAP_PERFMON" +bpf:CAP_PERFMON +perfmon:CAP_BPF; do
        run -1 with_only "${held%:*}" tracer check -p "$target"
        has "$output" "${held#*:}"
        run -1 with_only "${held%:*}" tracer -p "$target" -o out.trc -d 10ms
        has "$output" "${held#*:}"
    done
}

@test "the capabilities that are named for another user's process are enough for it" {
    need_multi_link
    cp "$PUBLIC/puppet" roots && chmod 700 roots
    start_target ./roots wait ready until on fire work 3
    run -1 with_only +bpf,+perfmon tracer check -p "$target"
    has "$output" "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
    run -1 with_only +bpf,+perfmon tracer -p "$target" -o out.trc -d 10ms
    has "$output" "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
    step
    with_only +bpf,+perfmon,+sys_ptrace,+dac_read_search tracer -p "$target" -o out.trc
    convert
    same "$(counts work)" 3
}

@test "a command is not run if its probes could not be attached" {
    with_only +bpf,+perfmon tracer --attach perf -o out.trc -- puppet fire work 3 say ran \
        >target.log 2>tracer.log || {
        same "$? $(cat target.log)" "125 "
        has "$(cat tracer.log)" CAP_SYS_ADMIN
        return
    }
    convert
    same "$(counts work)" 3
}
