# What scheduler context costs a pipe ping-pong: in the target, and in a process beside it.

compile pingpong pingpong.c
compile region region.c

beside_a_target() {
    hold ./region bare 1 1
    attach -p "$target"
    ./pingpong 50000 </dev/null >beside.txt
    release
    wait "$tracer"
    cat beside.txt
}

ROUNDS=$((3 * ROUNDS)) compare plain "./pingpong 50000 </dev/null" \
    inside "traced -- ./pingpong 50000" beside beside_a_target
judge "ping-pong in the target: % slower" "$inside ns" "$plain ns" "100 * ($inside / $plain - 1)" '< 10'
judge "ping-pong in another process: % slower" "$beside ns" "$plain ns" "100 * ($beside / $plain - 1)" '< 3'
rm -f lost.txt
