# Converting and reporting, beside uftrace on as many regions; and their memory.

compile_regions
under_uftrace ./region-uftrace bare 2000000 1 >/dev/null
traced -- ./region bare 20000000 1 >/dev/null
mv out.trc 20M.trc
traced -- ./region bare 2000000 1 >/dev/null
mv out.trc 2M.trc
judge "captures to read: events lost" - - "$(most_lost)" '== 0'

compare json "seconds trace2json 2M.trc -o /dev/null" \
    pftrace "seconds trace2json 2M.trc --format pftrace -o /dev/null" \
    xplane "seconds trace2json 2M.trc --format xplane -o /dev/null" \
    dump "seconds uftrace dump --chrome" \
    report "seconds tracer report 2M.trc" \
    peer_report "seconds uftrace report"
judge "trace2json's rate / uftrace dump --chrome" "$json s" "$dump s" "$dump / $json" '>= 8'
judge ".pftrace's rate / JSON's, to /dev/null" "$pftrace s" "$json s" "$json / $pftrace" '>= 1'
judge "XPlane's rate / JSON's, to /dev/null" "$xplane s" "$json s" "$json / $xplane" '>= 1'
judge "tracer report's rate / uftrace report" "$report s" "$peer_report s" "$peer_report / $report" '>= 4'

writing() {
    rm -f "$1"
    seconds trace2json 2M.trc -o "$1"
}
compare json "writing 2M.json" pftrace "writing 2M.pftrace" xplane "writing 2M.xplane.pb"
judge ".pftrace's rate / JSON's, to a file" "$pftrace s" "$json s" "$json / $pftrace" '>= 1'
judge "XPlane's rate / JSON's, to a file" "$xplane s" "$json s" "$json / $xplane" '>= 1'
judge ".pftrace's size / JSON's" - - "$(stat -c %s 2M.pftrace) / $(stat -c %s 2M.json)" '< 1/2'

judge "trace2json's MiB, 2 M regions" - - "$(peak_mib trace2json 2M.trc -o /dev/null)" '<= 64'
for format in json pftrace xplane; do
    judge "trace2json's MiB, 20 M regions, $format" - - \
        "$(peak_mib trace2json 20M.trc --format "$format" -o /dev/null)" '<= 64'
done
judge "tracer report's MiB, 20 M regions" - - "$(peak_mib tracer report 20M.trc)" '<= 64'
rm -rf 2M.* 20M.trc uftrace.data
