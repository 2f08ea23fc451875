# Helpers for the suites about delivery, whose programs use tests/programs/hot.h.

# shellcheck source=tests/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

# ticks_are FROM TO: on every thread that has any, the ticks are those numbers, once and in order.
ticks_are() {
    jq -e --argjson from "$1" --argjson to "$2" '
        [.traceEvents[] | select(.name == "tick")] | group_by(.tid)
        | length > 0 and all(map(.args.i) == [range($from; $to)] and map(.ts) == (map(.ts) | sort))
    ' out.json >/dev/null
}

# The tracer recorded just what the target says that it fired, and some of it was batched.
recorded_all() {
    same "$(summary events) $(summary lost)" "$(said fired) 0"
    (($(summary batched) > 0))
}
