# Attaching and stopping, with 2,000 sites, each of its own category, and 1,024 descriptors.

{
    echo '#include <tracer.h>'
    echo '#include "../programs/stage.h"'
    echo 'int main(void) { say_and_wait("ready");'
    for ((i = 0; i < 2000; i++)); do echo "TRACER_INSTANT(category$i, \"site $i\");"; done
    echo '}'
} >sites.c
gcc -I"$REPOSITORY/usdt" -I"$BENCH" sites.c -o sites

attach_and_stop() (
    ulimit -n 1024
    hold ./sites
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
