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

# convert CAPTURE...: leaves out.json, which must be complete.
convert() {
    trace2json "$@" -o out.json 2>convert.log
    same "$(jq .metadata.complete out.json)" true
}

# holds FILTER: jq's filter must be true of out.json. named(NAME) is an array of those events.
holds() {
    jq -e "def named(\$name): [.traceEvents[] | select(.ph != \"M\" and .name == \$name)];
           def stop: [.traceEvents[] | select(.ph == \"X\") | .ts + .dur] | max;
           def unbroken: map(.args.n) | length > 0 and . == [range(.[0]; .[0] + length)];
           $1" out.json >/dev/null || {
        echo "not so: $1"
        return 1
    }
}

numbered_files() {
    find . -name 'x.[0-9]*' -printf '%f\n' | sort -V | xargs
}
