# 20 M regions flat out. Loss is judged only where a core is free for the tracer.

compile_regions
for threads in 1 2 16; do
    ROUNDS=3 compare ours "traced -- ./region bare 20000000 $threads" \
        lttng "under_lttng ./region-lttng bare 20000000 $threads"
    lost=$(most_lost)
    if ((threads < $(nproc))); then
        judge "flat out, $threads threads: events lost" "$lost" "$(most_lost lttng-lost.txt)" "$lost" '== 0'
    else
        show "flat out, $threads threads: events lost" "$lost" "$(most_lost lttng-lost.txt)" "$lost"
    fi
    show "flat out, $threads threads: time a region / LTTng-UST" "$ours ns" "$lttng ns" "$(calculate "$ours / $lttng")"
done

# The ring is 64 MiB of the tracer's resident memory.
for regions in 2000000 20000000; do
    peak=$(peak_mib tracer -o out.trc -- ./region bare "$regions" 1)
    judge "tracer's MiB beside its ring, $((regions / 1000000)) M regions" - - "$peak - 64" '<= 64'
done
