# Helpers for the suites that drive tests/programs/incidents.c.

# shellcheck source=tests/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

# watch_incidents OPTION...: starts the target, and a tracer that writes x.trc.
watch_incidents() {
    told=0
    start_target incidents
    start_tracer -p "$target" -o x.trc "$@"
}

# tell COMMAND...: has the target start on each.
tell() {
    printf '%s\n' "$@" >&7
    told=$((told + $#))
}

# play COMMAND...: the same, and waits until it has finished.
play() {
    tell "$@"
    wait_for target.log "^done $told\$"
}

stuck_threads() {
    grep -lE 'pause|poll' "/proc/$target/task"/*/wchan | wc -l
}

# hang COUNT: waits until that many threads are asleep for good, each in a request.
hang() {
    play "hang $1"
    eventually has_grown $(($1 - 1)) stuck_threads
}

# The flight recorder acts in pulses, at most 50 ms apart. This waits until there has been one.
pulse() {
    sleep 0.05
    let_tracer_work
}

# convert CAPTURE...: leaves out.json, which must be complete.
convert() {
    trace2json "$@" -o out.json 2>convert.log
    same "$(jq .metadata.complete out.json)" true
}

# holds FILTER: jq's filter must be true of out.json. Besides jq's own functions it has:
#   named(NAME)   an array of those events
#   stop          the end of the last region
#   unbroken      its input is events with consecutive arguments `n`, and there are some
#   ts            turns a reading of the program's clock into a time of the trace
#   reaches(TS)   no tick that began after that time is missing
holds() {
    [[ $(jq ". as \$trace |
        def named(\$name): [\$trace.traceEvents[] | select(.ph != \"M\" and .name == \$name)];
        def stop: [\$trace.traceEvents[] | select(.ph == \"X\") | .ts + .dur] | max;
        def unbroken: map(.args.n) | length > 0 and . == [range(.[0]; .[0] + length)];
        def ts: (tonumber - (\$trace.metadata.start_monotonic_ns | tonumber)) / 1000;
        def reaches(\$ts): named(\"tick\") | unbroken and (.[0].args.previous | ts) <= \$ts;
        $1" out.json) == true ]] || {
        echo "not so: $1"
        return 1
    }
}

numbered_files() {
    find . -name 'x.[0-9]*' -printf '%f\n' | sort -V | xargs
}
