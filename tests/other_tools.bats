#!/usr/bin/env bats
# Every site is a standard USDT probe, which bpftrace, gdb and readelf see and use.

load header

setup_file() { build watched.c -g; }
setup() {
    begin_recording_test
    cp "$BATS_FILE_TMPDIR/watched" .
}
teardown() { end_recording_test; }

fired() {
    sed -nE 's/^@fired\[.*:(.*)\]: /\1 /p' bpftrace.log | grep -v deliver | sort | xargs
}

@test "readelf and bpftrace list a probe for each category, kind and level" {
    local expected="deliver disk_begin2 disk_counter4 disk_instant4 end http_begin4"
    strip watched
    same "$(readelf -n watched | awk '$1 == "Name:" { print $2 }' | sort -u | xargs)" "$expected"
    same "$(bpftrace -l 'usdt:./watched:tracer:*' | cut -d: -f4 | sort | xargs)" "$expected"
}

@test "bpftrace alone fires every probe by wildcard, and reads names and values" {
    start_target ./watched
    start_bpftrace "usdt:$PWD/watched:* { @fired[probe] = count(); }
        usdt:$PWD/watched:*http* { @saw[str(arg0), arg1, str(arg2)] = count(); }"
    finish_target
    wait "$bpftrace"
    same "$(fired)" "disk_begin2 3 disk_counter4 3 disk_instant4 3 end 6 http_begin4 3"
    same "$(grep ^@saw bpftrace.log | sort)" "$(printf '@saw[serve, %d, /index]: 1\n' -1 0 1 | sort)"
}

@test "bpftrace and tracer watch at once, and each gets what it asked for" {
    start_target ./watched
    start_tracer -p "$target" -o out.json --no-sched -e http
    start_bpftrace "usdt:$PWD/watched:* { @fired[probe] = count(); }"
    finish_target
    wait "$bpftrace"
    wait "$tracer"
    same "$(fired)" "disk_begin2 3 disk_counter4 3 disk_instant4 3 end 6 http_begin4 3"
    same "$(shown 'http|disk')" "$(printf 'X "serve" {"id":%d,"path":"/index"}\n' -1 0 1)"
}

# shellcheck disable=SC2016 # The variables are gdb's.
@test "gdb stops at a begin and at an end, with arguments and a backtrace" {
    run -0 gdb -q -nx -batch -ex 'break -probe-stap tracer:http_begin4' \
        -ex 'break -probe-stap tracer:end' -ex 'run </dev/null' \
        -ex 'printf "saw %s %d %s\n", $_probe_arg0, $_probe_arg1, $_probe_arg2' \
        -ex continue -ex 'echo at the end\n' -ex backtrace ./watched
    has "$output" "saw serve -1 /index"
    [[ $output =~ at\ the\ end.*\ main\ \(\)\ at\ [^\ ]*watched.c ]]
}
