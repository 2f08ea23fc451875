# A region under direct delivery, beside bpftrace printing the same two events.

# under_bpftrace ACTION
under_bpftrace() {
    hold ./region bare 200000 1
    rm -f bpftrace.log
    bpftrace -p "$target" -e "usdt:$WORK/region:tracer:bench_begin4, usdt:$WORK/region:tracer:end {
        $1 } interval:ms:100 { printf(\"armed\\n\"); }" >bpftrace.log 2>&1 7>&- &
    local bpftrace=$!
    await bpftrace.log armed
    release
    wait "$bpftrace"
}

compile region region.c
compare ours "traced --delivery direct -- ./region bare 200000 1" \
    breakpoint "traced --delivery direct --attach breakpoint -- ./region bare 200000 1" \
    peer "under_bpftrace 'printf(\"%s %d %llu\\n\", probe, tid, nsecs);'" \
    empty "under_bpftrace ''"
judge "direct region / bpftrace" "$ours ns" "$peer ns" "$ours / $peer" '<= 1/5'
show "the same on breakpoints" "$breakpoint ns" "$peer ns" "$(calculate "$breakpoint / $peer")"
show "bpftrace with an empty action" "$empty ns" "$peer ns" "$(calculate "$empty / $peer")"
judge "direct: events lost" - - "$(most_lost)" '== 0'
