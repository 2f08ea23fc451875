# Attaching and stopping, with 2,000 sites, each of its own category, and 1,024 descriptors.

compile_sites 2000

attach_and_stop() (
    ulimit -n 1024
    hold ./sites-2000
    local start=$EPOCHREALTIME
    attach -p "$target"
    local attached=$EPOCHREALTIME
    kill -INT "$tracer"
    wait "$tracer"
    local stopped=$EPOCHREALTIME
    release
    if [[ $1 == attach ]]; then calculate "$attached - $start"; else calculate "$stopped - $attached"; fi
    echo
)

compare attaching "attach_and_stop attach" stopping "attach_and_stop stop"
judge "attach, 2,000 sites (s)" - - "$attaching" '< 1'
judge "stop, 2,000 sites (s)" - - "$stopping" '< 1'
