# A traced region under default settings, beside in-process tracers and the floor.

compile_regions
compare ours "traced -- ./region bare 10000000 1" \
    lttng "under_lttng ./region-lttng bare 3000000 1" \
    uftrace "under_uftrace ./region-uftrace bare 3000000 1" \
    floor "./region floor 10000000 1 </dev/null"
judge "region / LTTng-UST" "$ours ns" "$lttng ns" "$ours / $lttng" '<= 1/5'
judge "region / uftrace record" "$ours ns" "$uftrace ns" "$ours / $uftrace" '<= 1/2.5'
show "region / two counter reads" "$ours ns" "$floor ns" "$(calculate "$ours / $floor")"
judge "region: events lost" - - "$(most_lost)" '== 0'
judge "capture, bytes a region" - - "$(stat -c %s out.trc) / 10000000" '<= 8'

compare ours "traced -- ./region args 5000000 1" lttng "under_lttng ./region-lttng args 3000000 1"
judge "region with two integers and a string / LTTng-UST" "$ours ns" "$lttng ns" "$ours / $lttng" '<= 1/3'
# This makes 600 MB of capture a second, so the disk decides.
show "the same: events lost" - "$(most_lost lttng-lost.txt)" "$(most_lost)"
