# How far a begin ever lies outside the program's own readings of the clock on either side of it.
# It takes ten minutes, so it runs only when it is named.

compile clock clock.c
traced -- ./clock "${CLOCK_SECONDS:-600}" >/dev/null
trace2json out.trc -o out.json 2>/dev/null
for delivery in direct batched; do
    judge "clock, $delivery: worst error (ns)" - - "$(jq --arg name "$delivery" '
        (.metadata.start_monotonic_ns | tonumber) as $start
        | [.traceEvents[] | select(.name == $name) | ($start + .ts * 1000) as $begin
           | 0, (.args.before | tonumber) - $begin, $begin - (.args.inside | tonumber)] | max' out.json)" '<= 2000'
done
