# pgbench's select-only run, under the postgresql preset and under bpftrace on the same probes.

"$BENCH/pgbench.sh" >throughput.txt
lost_to() {
    awk -v tool="$1" '{ tps[$1] = $2 } END { printf "%.1f", 100 * (1 - tps[tool] / tps["untraced"]) }' throughput.txt
}
judge "pgbench's throughput lost / under bpftrace" "$(lost_to tracer) %" "$(lost_to bpftrace) %" \
    "$(lost_to tracer) / $(lost_to bpftrace)" '< 1'
