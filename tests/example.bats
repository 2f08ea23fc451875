#!/usr/bin/env bats
# The zlib example does its job, and its trace accounts for every byte.

load recording

setup_file() { build ../../usdt/examples/compress.c -lz; }
setup() { begin_recording_test; }
teardown() { end_recording_test; }

@test "the example compresses files, with an arrow from each submission to its job" {
    mkdir packed
    for i in {1..12}; do seq "$((i * 5000))" >"$i.txt"; done
    tracer -o out.json -- compress -c 4096 -o packed ./*.txt
    for file in *.txt; do gunzip -c "packed/$file.gz" | cmp - "$file"; done

    same "$(jq '[.traceEvents[] | select(.name == "deflate").args.bytes] | add' out.json)" "$(cat ./*.txt | wc -c)"
    same "$(jq '[.traceEvents[] | select(.name == "file" and .ph == "X").args.out] | add' out.json)" "$(cat packed/* | wc -c)"
    need_perfetto
    loads_cleanly out.json
    same "$(sql out.json "select count(*) from flow join slice o on slice_out = o.id join slice i on slice_in = i.id
                          where o.name = 'submit' and i.name = 'file'")" 12
}
