#!/usr/bin/env bats
# tracer -- COMMAND: the command runs as it would have, and none of its events is missed.

load puppet

setup_file() { build_puppet; }
setup() { begin_recording_test; }
teardown() {
    [[ ! -S terminal ]] || terminal kill-server
    end_recording_test
}

terminal() {
    tmux -S "$BATS_TEST_TMPDIR/terminal" -f /dev/null "$@" 3>&-
}

screen_shows() {
    terminal capture-pane -pJ >screen.log
    grep -qE -- "$1" screen.log
}

# type_command LINE: types it at an interactive shell.
type_command() {
    terminal new-session -d -x 200 'env --default-signal HISTFILE= PS1="$ " bash --norc'
    terminal send-keys "$1" Enter
}

misses_nothing() {
    echo "$1 fire main 3 fork [ fire child 5 exec $1 fire executed 7 ] reap \
          spawn [ $1 fire spawned 9 ] reap thread [ exec $1 fire last 11 ] join; true" >script
    launch sh script
    same "$(counts constructor main child executed spawned last gap)" "4 3 5 7 9 11 0"
}

misses_no_plugin() {
    launch "$1" load "$2" call 3 unload load "$3" call 5 unload load "$2" call 7
    same "$(counts 'first loaded' first 'other loaded' other gap)" "2 10 1 5 0"
}

@test "nothing is missed through a shell, fork, exec, posix_spawn and a thread's exec" {
    misses_nothing puppet
}

@test "the same on plain uprobes" {
    tracer() { command tracer --attach perf "$@"; }
    misses_nothing puppet
}

@test "the same when linked statically" {
    build_as static puppet.c -static -DWITHOUT_PLUGINS
    misses_nothing static
}

@test "the same under lld, plug-ins too" {
    build_as lld puppet.c -fuse-ld=lld
    build_as lld-first.so puppet_plugin.c -shared -fPIC -DNAME='"first"' -fuse-ld=lld
    misses_nothing lld
    misses_no_plugin lld "$BATS_FILE_TMPDIR/lld-first.so" "$OTHER"
}

@test "the same under ASan" {
    build_as asan puppet.c -fsanitize=address
    misses_nothing asan
    misses_no_plugin asan "$FIRST" "$OTHER"
}

@test "a plug-in that takes another's address keeps its own names" {
    misses_no_plugin puppet "$FIRST" "$OTHER"
    same "$(said 'plug-in at' | sort -u | wc -l)" 1
}

@test "the same while its events are staged" {
    launch puppet heat heat load "$FIRST" call 300 unload load "$OTHER" call 500 unload \
        load "$FIRST" call 700
    same "$(counts first other gap)" "1000 500 0"
}

@test "a plug-in that is overwritten in place and loaded again is unharmed" {
    build_as shifted.so puppet_plugin.c -shared -fPIC -DNAME='"shifted"' -fsanitize=undefined \
        -fsanitize-undefined-trap-on-error -fstack-protector-all -falign-functions=256
    cp "$FIRST" plugin.so
    start_target tracer -b 4M -o out.trc -- \
        puppet load ./plugin.so call 3 unload wait ready load ./plugin.so call 5
    cp "$BATS_FILE_TMPDIR/shifted.so" plugin.so
    tracer=$target let_tracer_work
    finish_target
    convert
    same "$(counts first shifted gap)" "3 5 0"
}

@test "a program behind env -i is recorded whole" {
    launch env -i "$BATS_FILE_TMPDIR/puppet" fire work 5
    same "$(counts constructor work gap)" "1 5 0"
}

@test "one that a script starts behind env -i has its gap marked" {
    echo "env -i $BATS_FILE_TMPDIR/puppet until on fire work 5; true" >script
    launch sh script
    same "$(counts work) $(unarmed)" "5 puppet"
}

@test "1,000 short children lose nothing" {
    launch puppet repeat 10 [ repeat 100 [ fork [ fire child 3 ] ] reap ]
    same "$(counts child gap) $(tracks child)" "3000 0 1000"
}

@test "1,000 short children that exec lose nothing" {
    launch puppet repeat 100 [ repeat 10 [ fork [ fire child 1 exec puppet fire program 2 ] ] reap ]
    same "$(counts child constructor program gap)" "1000 1001 2000 0"
}

@test "short of descriptors, programs still lose nothing, and a child's loss is marked" {
    ulimit -n 150
    launch puppet repeat 30 [ repeat 5 [ fork [ fire child 1 exec puppet fire program 2 ] ] reap ]
    same "$(counts program)" 300
    (($(counts child) + $(counts gap) >= 150))
}

@test "the exit status is the command's" {
    run -7 tracer -b 64K -o out.trc -- sh -c 'puppet fire work 1; exit 7'
    run -139 tracer -b 64K -o out.trc -- puppet end segv
    run -0 tracer -b 64K -o out.trc -- true
    has "$output" "no probes found"
}

@test "a command that cannot start gives 125, 126 or 127, and the old output stays" {
    echo precious >out.trc
    run -127 tracer -b 64K -o out.trc -- ./absent
    has "$output" "cannot run ./absent"
    run -126 tracer -b 64K -o out.trc -- ./out.trc
    same "$(cat out.trc)" precious
    run -125 tracer -b 64K -o absent/out.trc -- touch ran
    [[ ! -e ran ]]
}

@test "descriptors, signals, limits, niceness and environment are as without the tracer" {
    describe() {
        ulimit -Sn 500
        umask 027
        nice -n 3 env --ignore-signal=PIPE,CHLD,INT --block-signal=USR1,TERM "$@" python3 -c '
import os
print(os.listdir("/proc/self/fd"), os.nice(0), os.getpgrp(), open("/proc/self/limits").read())
print([line for line in open("/proc/self/status") if line.startswith(("SigB", "SigI", "Um", "Cpus"))])
print(sorted(set(os.environ) - {"TRACER_CTL"}))' 9</dev/null
    }
    (describe) >plain
    (describe tracer -b 64K -o out.trc --) >traced
    diff plain traced
}

@test "closed standard descriptors stay closed, and get nothing of the tracer's" {
    tracer -b 64K -o out.trc -- sh -c 'puppet fire work 3; ! test -e /proc/$$/fd/2' <&- >&- 2>&-
    convert
    same "$(counts work gap) $(jq .metadata.complete out.json)" "3 0 true"
}

@test "a signal to the tracer is passed on, and recording lasts until the command ends" {
    start_target tracer -b 64K -o out.trc -- sh -c \
        'trap "puppet fire goodbye 2; exit 3" TERM; echo ready; read -r line'
    kill -TERM "$target"
    wait "$target" || status=$?
    convert
    same "$status $(counts goodbye)" "3 2"
}

@test "Ctrl-C reaches the command once, wherever its process group" {
    cat >command.py <<'PYTHON'
import os, signal, sys
if sys.argv[1] == "apart":
    os.setpgid(0, 0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print(sys.argv[1], "is ready", flush=True)
signal.sigwaitinfo([signal.SIGINT])
again = signal.sigtimedwait([signal.SIGINT], 0.3)
os.system("puppet fire goodbye 2")
sys.exit(9 if again else 4)
PYTHON
    # shellcheck disable=SC2016
    type_command 'for x in within apart; do tracer -o $x.trc -- python3 command.py $x; echo $x=$?; done'
    for group in within apart; do
        eventually screen_shows "$group is ready"
        terminal send-keys C-c
        eventually screen_shows "$group=[0-9]"
        screen_shows "$group=4"
        trace2json "$group.trc" -o out.json
        same "$(counts goodbye)" 2
    done
}

@test "the command reads the terminal, and can be stopped and resumed" {
    # shellcheck disable=SC2016
    echo 'puppet wait one && kill -TSTP $$ && puppet wait two fire work 3' >script
    type_command 'tracer -o out.trc -- sh script'
    eventually screen_shows '^one'
    terminal send-keys C-z
    eventually screen_shows 'Stopped'
    terminal send-keys clear Enter fg Enter
    eventually screen_shows '^tracer -o'
    terminal send-keys Enter
    eventually screen_shows 'Stopped'
    terminal send-keys fg Enter
    eventually screen_shows '^two'
    terminal send-keys Enter
    eventually screen_shows 'events recorded'
    convert
    same "$(counts work)" 3
}

@test "after -d the command runs on with its sites off, and is waited for" {
    run -5 tracer -b 64K -d 2s -o out.trc -- sh -c \
        'puppet fire early 3 until off && puppet state late fire late 3; exit 5'
    has "$output" "late off"
    convert
    same "$(counts early late)" "3 0"
}

@test "the tracer says when it leaves descendants without probes running" {
    mkfifo held
    exec 8<>held
    launch sh -c 'puppet fire work 1; cat held &' 8>&- 3>&-
    exec 8>&-
    has "$(cat tracer.log)" "left 1 process without probes running"
}

@test "a daemon that the command leaves behind is recorded to its end" {
    launch puppet fork [ nap 500 fire daemon 3 ]
    same "$(counts daemon)" 3
}
