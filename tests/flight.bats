#!/usr/bin/env bats
# The flight recorder: --last, --trigger, --after and --keep.

load incidents

setup_file() { build incidents.c; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# snapshot N: waits for it, and converts it.
snapshot() {
    wait_for tracer.log "wrote x.$1.trc"
    convert "x.$1.trc"
}

@test "the stop writes the whole window, no more, and what was open before it" {
    watch_incidents --last 300ms
    play "nap 600" "fail 1"
    pulse
    play "nap 300"
    [[ ! -s x.trc ]]
    stop_tracer
    convert x.trc
    same "$(count failure) $(numbered_files)" "0 "
    holds 'reaches(stop - 300000)'
    holds 'named("tick")[0].args.annotation == "background"'
    holds '.traceEvents | any(.name == "thread_name" and .args.name == "ticker")'
    holds 'named("ticking")[0].args | .unfinished and .why == "to tell the time"'
    # It starts when it did. The waits that were dropped are not drawn, but do not count as running.
    holds 'named("ticking")[0] | (.args.since | ts) - 2 <= .ts and .ts <= (named("tick")[0].args.first | ts) + 2'
    holds '(named("ticking")[0].args | .blocked_ns + .runnable_ns) > named("tick")[-1].args.n * 1.5e6'
    holds '[.traceEvents[] | select(.cat == "sched" and .ph == "X").ts]
           | length > 0 and min > (named("tick")[0].args.first | ts)'
    need_perfetto
    loads_cleanly out.json
}

@test "the target's death writes the past too, and a trigger just before it" {
    watch_incidents --last 1m --trigger failure --after 1m
    tell warm "fail 7" crash
    wait "$tracer"
    for capture in x.1.trc x.trc; do
        convert $capture
        holds 'named("failure")[0].args.code == 7 and named("last words")[0].args.unfinished'
    done
}

@test "a slow region fires, with the window before it and its end; a quicker one does not" {
    watch_incidents --last 300ms --trigger 'http:request>400ms' --trigger 'query>1m'
    play "query 100" "fail 1"
    pulse
    play "request 450"
    pulse
    play "fail 2"
    snapshot 1
    same "$(count query) $(count failure)" "0 0"
    holds 'named("request") | length == 1 and (.[0] | (.args.unfinished | not) or .dur >= 1400000)'
    holds 'reaches(named("request")[0].ts + 400000 - 300000)'
    stop_tracer
    same "$(numbered_files)" x.1.trc
}

@test "threads that hang fire once, with their begins still staged and their waits in progress" {
    watch_incidents --last 100ms --trigger 'request>300ms' --after 400ms --delivery batch
    play warm
    # So that all three are overdue by the time that the tracer sees one.
    kill -STOP "$tracer"
    hang 3
    play "nap 300"
    kill -CONT "$tracer"
    snapshot 1
    holds 'named("request") | map(.args | [.id, .unfinished]) | sort == [[0, true], [1, true], [2, true]]'
    holds 'named("request") | all(.args.blocked_ns > 300e6)'
    holds '[.traceEvents[] | select(.args.syscall | . == "pause" or . == "ppoll")] | length == 3'
    holds '[.traceEvents[] | select(.args.name == "the stuck one")] | length == 3'
    play "nap 600"
    stop_tracer
    (($(summary batched) > 100000))
    same "$(numbered_files)" x.1.trc
    # The wait has its true start in the next snapshot too, and is one wait in both together.
    for captures in x.trc "x.1.trc x.trc"; do
        # shellcheck disable=SC2086
        convert $captures
        holds '[.traceEvents[] | select(.args.syscall | . == "pause" or . == "ppoll") | .dur > 900000]
               == [true, true, true]'
        same "$(count request)" 3
    done
}

@test "by default a hang is followed for one second" {
    watch_incidents --last 100ms --trigger 'request>50ms'
    hang 1
    play "nap 1050"
    pulse
    play "fail 1"
    snapshot 1
    holds 'named("request")[0] | .args.unfinished and .dur >= 1050000'
    same "$(count failure)" 0
}

@test "an event fires at most once a window, and --after adds what follows" {
    watch_incidents --last 1m --trigger ' APP : Failure ' --after 200ms
    play "fail 1" "fail 2"
    snapshot 1
    holds 'stop - named("failure")[0].ts >= 200000'
    play "fail 3"
    stop_tracer
    same "$(numbered_files)" x.1.trc
    convert x.1.trc x.trc
    holds 'named("failure") | map(.args.code) == [1, 2, 3]'
}

@test "it fires again in the next window, and snapshots together hold each thing once" {
    watch_incidents --last 300ms --trigger failure
    for number in 1 2; do
        play "nap 300" "fail $number"
        snapshot $number
        holds "named(\"failure\")[-1].args.code == $number"
    done
    stop_tracer
    for capture in x*.trc; do
        convert "$capture"
        events out.json 'select(.name == "tick").args.n'
    done | sort -nu >ticks
    convert x.1.trc x.2.trc x.trc
    same "$(events out.json 'select(.name == "tick").args.n')" <ticks
    same "$(count failure) $(count ticking)" "2 1"
}

@test "names given at run time fire, and so do times of a device's own" {
    watch_incidents --last 50ms --trigger 'db:Table::scan>15ms' --trigger 'copy>1s'
    play "query 10" "copy 900" "nap 200" "query 20"
    snapshot 1
    same "$(count Table::scan)" 1
    play "nap 100" "copy 1100"
    snapshot 2
    holds '.traceEvents | any(.args.activity == "copy" or .name == "copy")'
    stop_tracer
    same "$(numbered_files)" "x.1.trc x.2.trc"
    run -1 grep warning tracer.log
}

@test "a span whose end is stored before its begin is not open" {
    watch_incidents --last 100ms --trigger 'request>1500ms' --delivery auto
    play "hand-off 50"
    pulse
    play "nap 1500"
    stop_tracer
    convert x.trc
    same "$(count request) $(numbered_files)" "0 "
}

@test "a region whose end was lost does not pass for a hang" {
    watch_incidents --last 100ms --trigger 'request>700ms' -b 64K --delivery direct
    kill -STOP "$tracer"
    play "flood 3000"
    kill -CONT "$tracer"
    pulse
    play "nap 700"
    pulse
    play "flood 1"
    pulse
    play "nap 100"
    stop_tracer
    (($(summary lost) > 0))
    convert x.trc
    holds 'named("request") | all(.args.unfinished | not)'
    same "$(numbered_files)" ""
}

@test "--keep removes only this run's oldest snapshots, and SIGUSR1 makes one too" {
    echo earlier >x.2.trc
    watch_incidents --last 1m --keep 2
    play "fail 1"
    for number in 1 3 4 5; do
        kill -USR1 "$tracer"
        snapshot $number
        same "$(count failure)" 1
        [[ $number != 3 ]] || { echo mine >mine && mv mine x.3.trc; }
    done
    stop_tracer
    same "$(numbered_files)" "x.2.trc x.3.trc x.4.trc x.5.trc"
    same "$(cat x.2.trc x.3.trc | xargs) $(stat -c %a x.4.trc x.trc | xargs)" "earlier mine 600 600"
    same "$(find . -name '.tracer*')" ""
}

@test "with -o x.json each snapshot is converted too" {
    watch_incidents -o x.json --last 20ms --trigger failure --keep 1
    for code in 1 2; do
        play "nap 100" "fail $code"
        wait_for tracer.log "wrote x.$code.json"
    done
    stop_tracer
    same "$(numbered_files)" "x.2.json x.2.trc"
    same "$(events x.2.json 'select(.name == "failure").args.code') $(count ticking x.json)" "2 1"
}

@test "--max-size bounds what is kept, and does not stop the recording" {
    watch_incidents --last 1m --max-size 128K
    play warm "number 400000" "fail 1"
    stop_tracer
    has "$(<tracer.log)" "--max-size 128 KiB holds only the last"
    size=$(stat -c %s x.trc)
    ((size <= 131072 && size > 65536))
    convert x.trc
    holds 'named("numbered") | unbroken and .[-1].args.n == 399999'
    same "$(count failure) $(count ticking)" "1 1"
}

@test "snapshots of a hot thread are whole when they appear, and cost no events" {
    watch_incidents --last 500ms -b 256M # room for all, however far behind the tracer falls
    play warm
    for number in 1 2 3; do
        tell "heat 2000000"
        kill -USR1 "$tracer"
        eventually test -e x.$number.trc
        cp x.$number.trc copy.$number.trc
    done
    play "nap 0"
    stop_tracer
    same "$(summary lost)" 0
    for number in 1 2 3; do cmp x.$number.trc copy.$number.trc; done
}

@test "memory stays flat over 100 windows of new threads and leaked spans" {
    watch_incidents --last 25ms --trigger 'request>1s'
    play "churn 50"
    wait_for tracer.log "lack the oldest of 'leak'"
    before=$(anonymous_kib "$tracer")
    play "churn 250"
    after=$(anonymous_kib "$tracer")
    echo "$before KiB, then $after KiB"
    under_asan tracer || ((after - before < 1500))
    stop_tracer
    convert x.trc
    same "$(count ticking)" 1
}

@test "a snapshot that cannot be written is reported, and recording carries on" {
    mkdir place
    watch_incidents -o place/x.trc --last 20ms --trigger failure
    mv place elsewhere
    play "fail 1"
    wait_for tracer.log "cannot write a snapshot"
    mv elsewhere place
    play "nap 100" "fail 2"
    wait_for tracer.log "wrote place/x.1.trc"
    kill -INT "$tracer"
    status=0
    wait "$tracer" || status=$?
    same "$status $(cd place && echo *)" "1 x.1.trc x.trc"
}

@test "under sudo, a launched command's snapshots belong to the user" {
    place=$(mktemp -d)
    cp "$(command -v incidents)" "$place"
    chown 65534 "$place"
    SUDO_UID=65534 SUDO_GID=65534 tracer -o "$place/x.trc" --last 1s --trigger failure \
        --trigger nonesuch -- "$place/incidents" <<<"fail 1" 2>tracer.log
    owners=$(stat -c %u "$place/x.1.trc" "$place/x.trc" | xargs)
    rm -r "$place"
    same "$owners" "65534 65534"
    has "$(<tracer.log)" "--trigger 'nonesuch' names no known site"
}

@test "a bad duration or trigger is a usage error that shows a right one" {
    for trigger in '' '>5ms' 'http:' ':request' 'request>' 'request>5' 'request>soon' \
        'request>=5ms' 'request>>5ms' 'request<5ms'; do
        run -2 tracer -p 1 --last 1s --trigger "$trigger"
        has "$output" "such as 'http:request>200ms'"
    done
    for options in '--last 5' '--last 0' '--last 1s --trigger a --after x' '--last 1s --keep 0'; do
        # shellcheck disable=SC2086
        run -2 tracer -p 1 $options
        has "$output" "such as"
    done
    for options in '--trigger a' '--keep 3' '--last 1s --after 1s'; do
        # shellcheck disable=SC2086
        run -2 tracer -p 1 $options
        has "$output" "--last 5s"
    done
}

@test "a trigger that cannot fire gets a message" {
    start_target incidents
    try() { tracer -p "$target" -o x.trc -d 1ms --last 1s "$@"; }
    run -0 try --trigger http:requets --trigger 'app:failure>1s' --trigger gpu:copy -e '!gpu'
    has "$output" "'http:requets' names no known site"
    has "$output" "'app:failure>1s' gives a time for an event that has no length"
    has "$output" "'gpu:copy' names a site that -e or -l leaves out"
    run -2 try --trigger htpp:request
    has "$output" "'htpp:request' names an unknown category"
    run -1 try --trigger request -o /dev/null
    has "$output" "no regular file"
}

@test "another program's paired probes fire too, for a region that hangs" {
    cp /usr/bin/python3.11 python
    echo 'import time; time.sleep(600)' >stuck.py
    start_target env PYTHONHOME=/usr ./python -S -c 'print("ready", flush=True); input(); import stuck'
    start_tracer -p "$target" -o x.trc --last 50ms --after 0 \
        --usdt 'python:import__find__load__start(name:str)..import__find__load__done' \
        --trigger 'python:stuck>200ms'
    step
    snapshot 1
    holds 'named("stuck")[0] | .args.unfinished and .dur >= 200000'
}

@test "a TraceMe fires by its name, without its arguments" {
    build packed.cpp
    tracer -o x.trc --last 1s --trigger 'load>20ms' -- packed 2>tracer.log
    convert x.1.trc
    holds 'named("load") | any(.args.ms == 30)'
}
