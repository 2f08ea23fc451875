#!/usr/bin/env bats
# Targets that are hard to reach: other namespaces, overlays, files that are gone, and odd ones.

load puppet

setup_file() { build_puppet; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# trace_child COMMAND...: like `trace`, but attaches to the command's child, $child.
trace_child() {
    start_target "$@"
    child=$(pgrep -P "$target")
    start_tracer -p "$child" -o out.trc
    finish_recording
}

# The region with the program's own times lies between the two that the tracer timed.
times_are_in_order() {
    jq -e '[.traceEvents[] | select(.ph != "M") | {(.name): .ts}] | add |
           0 < .before and .before <= .own and .own <= .after and .after < 60e6' out.json
}

@test "a target in its own mount, PID and time namespaces" {
    mkdir private
    trace_child unshare --mount-proc --pid --fork --kill-child --time --monotonic 86400 sh -c \
        "mount -t tmpfs none private && cp $BATS_FILE_TMPDIR/puppet private/inner &&
         exec private/inner wait ready fire before 1 timed own heat heat fire after 70"
    same "$(counts before own after gap) $(pids after)" "1 1 70 0 $child"
    (($(summary batched) >= 140))
    times_are_in_order
}

@test "a command that enters such namespaces, with a /tmp of its own" {
    cp "$BATS_FILE_TMPDIR/puppet" .
    launch unshare --mount-proc --pid --fork --time --monotonic 86400 sh -c \
        './puppet fire before 1 timed own fire after 1 &&
         mount -t tmpfs none /tmp && ./puppet until on fire hidden 3'
    same "$(counts before own after hidden) $(unarmed)" "1 1 1 3 puppet"
    times_are_in_order
}

@test "a tracer in a container uses its own PIDs and clock" {
    unshare --mount-proc --pid --fork --time --monotonic 86400 tracer -o out.trc -- \
        sh -c 'puppet pid pid fire before 1 timed own heat heat fire after 70; true' \
        >target.log 2>tracer.log
    convert
    same "$(counts constructor after gap) $(pids after)" "1 70 0 $(said pid)"
    times_are_in_order
    (($(jq -r .metadata.start_monotonic_ns out.json) > 86400 * 10 ** 9))
}

@test "a tracer whose /proc is another namespace's says so" {
    run -125 unshare --pid --fork tracer -o out.trc -- puppet
    has "$output" "/proc"
    run -1 unshare --pid --fork tracer check
    has "$output" "/proc"
}

# Writes `overlays COMMAND`, which runs it where one/ and two/ are overlays of one folder, which holds puppet.
write_overlays() {
    mkdir lower scratch one two
    cp "$BATS_FILE_TMPDIR/puppet" lower
    cat >overlays <<'SHELL'
set -e
mount -t tmpfs none scratch
for name in one two; do
    mkdir "scratch/$name" "scratch/$name.work"
    mount -t overlay none -o "lowerdir=lower,upperdir=scratch/$name,workdir=scratch/$name.work" $name
done
eval "$1"
SHELL
}

@test "two overlay mounts of one file give each event once" {
    write_overlays
    trace -f -- unshare --mount sh overlays \
        'one/puppet fork [ exec two/puppet wait ready fire two 5 ] reap fire one 3'
    same "$(counts one two)" "3 5"
    launch unshare --mount sh overlays 'one/puppet fire one 3; two/puppet fire two 5'
    same "$(counts one two gap)" "3 5 0"
}

@test "a file that an overlay has copied up since it was mapped is refused, not recorded as empty" {
    write_overlays
    start_target unshare --mount sh overlays 'exec one/puppet wait ready'
    nsenter --mount --wd --target "$target" chmod 700 one/puppet
    run -1 tracer -p "$target" -o out.trc -d 100ms
    has "$output" "stay off"
}

@test "a binary that was deleted, and a library that was replaced" {
    cp "$BATS_FILE_TMPDIR/puppet" "$FIRST" .
    start_target ./puppet load ./first.so wait ready fire work 3 call 5
    rm puppet
    cp "$OTHER" new.so && mv new.so first.so
    start_tracer -p "$target" -o out.trc
    finish_recording
    same "$(counts work first other)" "3 5 0"
}

@test "odd and very long paths" {
    local folder=$'a b\n:c\\012\xff' name=$'p) \e[1m"q (deleted)'
    folder+=$(printf '/%0200d' {1..15})
    mkdir -p "$folder"
    cp "$BATS_FILE_TMPDIR/puppet" "$folder/$name"
    trace -- "$folder/$name" wait ready fire work 3
    same "$(counts work)" 3
    run -1 grep $'\e' tracer.log
    # shellcheck disable=SC2016 # for the inner shell
    launch sh -c '"$0" fire work 3; true' "$folder/$name"
    same "$(counts constructor work gap)" "1 3 0"
}

@test "a process whose main thread has exited" {
    start_target puppet thread [ wait ready heat heat fire work 70 ] end thread
    eventually is_in_state "$target" Z
    start_tracer -p "$target" -o out.trc
    finish_recording
    same "$(counts work gap)" "70 0"
}

@test "a plug-in loaded again after the main thread has exited" {
    launch puppet load "$FIRST" call 3 unload thread [ outlive load "$FIRST" call 5 ] end thread
    same "$(counts 'first loaded' first gap)" "2 8 0"
}

@test "a stopped process stays stopped, and is recorded once it runs" {
    start_target puppet wait ready fire work 3
    kill -STOP "$target"
    eventually is_in_state "$target" T
    start_tracer -p "$target" -o out.trc
    is_in_state "$target" T
    kill -CONT "$target"
    finish_recording
    same "$(counts work)" 3
}

@test "a malformed module gets a message, and the others are still recorded" {
    cp "$FIRST" headers.so
    printf '\377\377\377\177' | dd of=headers.so bs=1 seek=40 conv=notrunc # e_shoff
    head -c 320 /dev/zero | tr '\0' '\377' >junk
    cp "$FIRST" table.so
    offset=$(objdump -h table.so | awk '$2 == ".tracer_sites" { print $6 }')
    dd if=junk of=table.so bs=1 seek=$((16#$offset)) count=64 conv=notrunc
    trace -- puppet load ./headers.so load ./table.so load "$OTHER" wait ready call 5 fire work 3
    same "$(counts other work)" "5 3"
    grep 'headers.so.*malformed' tracer.log
    grep 'table.so.*malformed' tracer.log
}
