# The flight recorder, beside plain recording; and its memory as the windows go by.

compile region region.c
compare ours "traced --last 100ms --trigger 'region>1s' -- ./region bare 10000000 1" \
    plain "traced -- ./region bare 10000000 1"
# The same, but for the noise between two runs.
judge "flight recorder / plain recording" "$ours ns" "$plain ns" "$ours / $plain" '<= 1.05'
judge "flight recorder: events lost" - - "$(most_lost)" '== 0'

own_mib() {
    awk '$1 == "RssAnon:" { print $2 / 1024 }' "/proc/$tracer/status"
}
hold ./region bare 100000000000 1
attach -p "$target" --last 100ms
exec 7>&-
sleep 2
early=$(own_mib)
sleep 10
late=$(own_mib)
kill "$target"
wait "$target" "$tracer" || true
judge "flight recorder's memory, after 100 more windows / before" "$late MiB" "$early MiB" "$late / $early" '<= 1.25'
