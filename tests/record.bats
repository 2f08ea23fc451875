#!/usr/bin/env bats
# tracer's command line: how a recording starts and stops, where it goes, and what is said when it
# cannot be made.

load recording

setup_file() {
    build ticker.c
    build puppet.c -O1
}
setup() { begin_recording_test; }
teardown() {
    end_recording_test
    ! mountpoint -q small || umount small
}

# refused STATUS PART OPTION...: one message, which holds PART.
refused() {
    run "-$1" tracer "${@:3}"
    has "$output" "$2"
    same "$(grep -c '^tracer' <<<"$output")" 1
}

# The ticks in out.json are consecutive, and there are some.
is_unbroken() {
    jq -e '[.traceEvents[] | select(.name == "tick").args.i]
           | length > 0 and . == [range(.[0]; .[0] + length)]' out.json >/dev/null
}

small_disk() {
    mkdir small
    mount -t tmpfs -o "size=$1" small small
}

@test "--help has examples, and --version a version" {
    for command in "" list check; do
        # shellcheck disable=SC2086 # it may be no word
        run -0 tracer $command --help
        has "$output" "Example"
    done
    run -0 tracer --version
    [[ $output =~ ^tracer\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "Ctrl-C, SIGTERM and SIGHUP each end with a whole capture, and the target runs on" {
    start_target ticker 1000
    for signal in INT TERM HUP; do
        start_tracer -p "$target" -o out.trc
        eventually is_written tick
        kill "-$signal" "$tracer"
        wait "$tracer"
        convert
        same "$(jq .metadata.complete out.json)" true
        is_unbroken
    done
    kill -0 "$target"
    same "$(stat -c %a out.trc)" 600
    grep -q '^tracer: estimated overhead' tracer.log
    same "$(tail -1 tracer.log)" "tracer: next: trace2json out.trc"
}

@test "-d cuts the recording at that time, however it is spelt" {
    for duration in 300ms "0.3 S"; do
        start_target puppet wait ready fire late 1 wait fired
        start_tracer -p "$target" -o out.trc -d "$duration"
        sleep 0.3
        step fired
        wait "$tracer"
        grep -qE ' 0 events recorded .* in (([3-9][0-9]{2}|1000) ms|[0-9.]+ s);' tracer.log
        finish_target
    done
}

@test "a terminal gets a live line" {
    start_target ticker 1000
    script -qfec "tracer -p $target -o out.trc" terminal </dev/null >/dev/null 3>&- &
    wait_for terminal 'tracer: [1-9][0-9]* events, [0-9]+/s, [0-9.]+ (Ki)?B, 0 lost'
    kill "$target"
    wait "$!"
}

@test "by default the capture is a new file, named after the program, in the log directory" {
    start_target ticker 1000
    tracer -p "$target" -d 1ms
    TRACER_LOG_DIR=environment tracer -p "$target" -d 1ms
    for _ in 1 2; do TRACER_LOG_DIR=environment tracer -p "$target" -d 1ms --logdir from/option; done
    same "$(find . -name '*.trc' | sed -E 's/-[0-9]{8}-[0-9]{6}(-2)?//' | sort)" <<'FILES'
./environment/ticker.trc
./from/option/ticker.trc
./from/option/ticker.trc
./ticker.trc
FILES
}

@test "-o - streams the capture" {
    start_target puppet say ready until on fire work 300
    tracer -p "$target" -o - | trace2json - -o out.json
    same "${PIPESTATUS[*]} $(count work) $(jq .metadata.complete out.json)" "0 0 300 true"
}

@test "--max-size stops cleanly, within that size" {
    start_target ticker
    for delivery in direct auto; do
        run -0 tracer -p "$target" -o out.trc --max-size 300k --delivery "$delivery"
        has "$output" "stopped at --max-size 300 KiB"
        (($(stat -c %s out.trc) <= 300 * 1024 && $(stat -c %s out.trc) > 250 * 1024))
        convert
        same "$(jq -c '.metadata | [.complete, .lost_events]' out.json)" "[true,0]"
        is_unbroken
    done
}

@test "--max-size stops cleanly amid sites that have not fired before" {
    {
        echo '#include "hot.h"'
        echo 'int main(void) { say_and_wait("ready"); warm_up();'
        for site in {1..100}; do printf 'TRACER_INSTANT(test, "%04000d");\n' "$site"; done
        echo '}'
    } >wordy.c
    cc -D_GNU_SOURCE -I"$REPOSITORY/usdt" -I"$PROGRAMS" wordy.c -o wordy
    trace --max-size 300k -- ./wordy
    has "$(cat tracer.log)" "stopped at --max-size"
    same "$(jq .metadata.complete out.json)" true
    same "$(jq '[.traceEvents[] | select(.cat == "test")] | length' out.json)" "$(summary events)"
}

@test "a disk that fills stops the recording, and what was written is whole" {
    small_disk 512k
    start_target ticker
    run -1 tracer -p "$target" -o small/out.trc
    has "$output" "free some space"
    convert small/out.trc
    same "$(jq .metadata.complete out.json)" true
    is_unbroken
}

@test "a disk that someone else fills costs only what was not yet written" {
    small_disk 512k
    start_target ticker 100
    start_tracer -p "$target" -o small/out.trc
    eventually grep -q sync small/out.trc
    cat /dev/zero >small/filler 2>/dev/null || true
    local status=0
    wait "$tracer" || status=$?
    same "$status" 1
    grep -q "free some space" tracer.log
    convert small/out.trc
    is_unbroken
}

@test "without root, it says to use sudo" {
    start_target ticker 1000
    # Through a descriptor, since that user may not be able to reach the checkout.
    run -1 setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/8 -p "$target" \
        8<"$REPOSITORY/tracer"
    same "${#lines[@]}" 1
    has "$output" "with sudo"
}

@test "a run that fails before recording says why, and leaves the output as it was" {
    echo precious >out.trc
    refused 1 "no such process: 4194303" -p 4194303 -o out.trc
    start_target sh -c 'echo ready; read -r line'
    refused 1 "no probes found in process $target (sh); build it with" -p "$target" -o out.trc
    start_target ticker 1000
    refused 2 "unknown category 'nett' in -e; the known ones are: disk, main_loop, net" \
        -p "$target" -o out.trc -e MainLoop,nett
    same "$(cat out.trc)" precious
}

@test "an output that cannot be written is named, with the reason" {
    start_target ticker 1000
    refused 1 "cannot write missing/out.trc: No such file or directory; choose" -p "$target" -o missing/out.trc
    refused 1 "cannot write missing/out.json: No such file" -p "$target" -o missing/out.json
    refused 1 "cannot write .: Is a directory" -p "$target" -o .
    refused 1 "cannot write /dev/full: No space left on device; free" -p "$target" -o /dev/full
}

@test "a bad value is a usage error that shows a right one" {
    refused 2 "-p PID, or -- COMMAND"
    refused 2 "such as 1234, not 'app'" -p app
    refused 2 "go after -p" 1234
    refused 2 "write: tracer -- ./app" ./app
    refused 2 "such as 10ms, 2s or 1m, not '5'" -p 1 -d 5
    refused 2 "such as 64K, 64M or 1G, not 'big'" -p 1 -b big
    refused 2 "at most 2.00 GiB" -p 1 -b 1T
    refused 2 "at most 2.00 GiB" -p 1 -b 99999999999G
    refused 2 "under 292 years" -p 1 -d 999999d
    refused 2 "was given the option '-f'" -p 1 -o -f
    refused 2 "was given the option '--'" -o -- ./app
    refused 2 "name one process" check -p 1 -p 2
    refused 2 "from 1 to 9, such as 5, not '10'" -p 1 -l 10
    refused 2 "such as io,net" -p 1 -e io,,net
    refused 2 "auto, direct or batch, not 'fast'" -p 1 --delivery fast
}
