# What scheduler context costs a pipe ping-pong: in the target, and in a process beside it.

compile pingpong pingpong.c
compile region region.c
compile empty_programs empty_programs.c -lbpf

# beside_a_target COMMAND...
beside_a_target() {
    hold ./region bare 1 1
    attach -p "$target"
    "$@" </dev/null >beside.txt
    release
    wait "$tracer"
    cat beside.txt
}

for placing in "1 10000" "2 4000"; do
    game="./pingpong $placing"
    ROUNDS=$((7 * ROUNDS)) compare plain "$game </dev/null" inside "traced -- $game" \
        beside "beside_a_target $game" empty "./empty_programs $game </dev/null"
    title="ping-pong on ${placing% *} CPU, % slower"
    judge "$title: in the target" "$inside ns" "$plain ns" "$(percent_over inside plain)" '< 10'
    judge "$title: in another process" "$beside ns" "$plain ns" "$(percent_over beside plain)" '< 3'
    show "$title: under empty programs" "$empty ns" "$plain ns" "$(percent_over empty plain)"
done
rm -f lost.txt
