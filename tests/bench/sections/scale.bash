# Recording and converting at a usual size and at ten times it. Neither time nor memory may grow by
# more than that, give or take noise.

compile scale scale.c
compile_sites 1000
compile_sites 10000

# cost COMMAND...: sets $took and $mib, for recording it and converting the capture.
cost() {
    local start=$EPOCHREALTIME recording converting
    recording=$(peak_mib tracer -o out.trc -- "$@")
    converting=$(peak_mib trace2json out.trc -o /dev/null)
    took=$(calculate "$EPOCHREALTIME - $start")
    mib=$(calculate "$recording - 64 + $converting")
}

# grows WHAT SMALL_COMMAND LARGE_COMMAND
grows() {
    eval "cost $2"
    local small_took=$took small_mib=$mib
    eval "cost $3"
    judge "$1: time" "$took s" "$small_took s" "$took / $small_took" '<= 12'
    judge "$1: memory" "$mib MiB" "$small_mib MiB" "$mib / $small_mib" '<= 12'
}

grows "10,000 sites / 1,000" ./sites-1000 ./sites-10000
grows "1,000 threads / 100" "./scale threads 100" "./scale threads 1000"
grows "nesting of 1,000 / 100" "./scale depth 100" "./scale depth 1000"
grows "strings of 1,000 bytes / 100" "./scale text 100" "./scale text 1000"
