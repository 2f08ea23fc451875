#!/usr/bin/env bats
# tracer report and tracer diff, on captures whose right answers are known.

load reading

setup() {
    enter_test_directory
    make_capture >app.trc <<'EOF'
process 1 100 server
thread 2 1 101 worker
thread 1 1 100 worker
0 instant app accept @out=1
1ms scope 1 app request path=/a @step=1 @in=1
2ms scope 2 io read
3ms wait 7ms 8ms sleeping read 2 101 worker
9ms end 2
9ms begin 3 gpu matmul @device=gpu:0 @resource=s
9500us end 3
11ms end 1
on 2
20ms scope 4 app request path=/b @step=2
21ms scope 5 io read
22ms end 5
24ms end 4
30ms scope 6 app request path=/hung
31ms scope 7 app parse
33ms end 7
closing 100ms
EOF
}

# rows FIELDS OPTION...: those fields of each row of the report.
rows() {
    tracer report "${@:2}" --json | jq -c ".[] | [$1]"
}

# timed NAME:COUNT:NS...: a capture with that many regions of that length.
timed() {
    printf '%s\n' "$@" | awk -F: '{ for (i = 0; i < $2; i++)
        printf "%d scope %d app %s\n%d end %d\n", at, ++n, $1, at += $3, n }' | make_capture
}

@test "the table is sorted by self time, in human units" {
    same "$(tracer report app.trc)" <<'EOF'
   self     %    total  count   median      p99      max   on CPU  runnable  blocked   queued  unfinished  name
8.00 ms  48.5  8.00 ms      2  1.00 ms  7.00 ms  7.00 ms  3.00 ms   1.00 ms  4.00 ms        -           0  read
6.00 ms  36.4  14.0 ms      2  4.00 ms  10.0 ms  10.0 ms  9.00 ms   1.00 ms  4.00 ms  1.00 ms           1  request
2.00 ms  12.1  2.00 ms      1  2.00 ms  2.00 ms  2.00 ms  2.00 ms      0 ns     0 ns        -           0  parse
 500 us   3.0   500 us      1   500 us   500 us   500 us        -         -        -        -           0  matmul
EOF
}

@test "--json and --csv have every figure, with unfinished regions counted apart" {
    same "$(tracer report app.trc --json | jq -c '.[1]')" '{"name":"request","count":2,"total_ns":14000000,"self_ns":6000000,"min_ns":4000000,"p50_ns":4000000,"p90_ns":10000000,"p99_ns":10000000,"max_ns":10000000,"on_cpu_ns":9000000,"runnable_ns":1000000,"blocked_ns":4000000,"queue_ns":1000000,"unfinished":1,"lost_events":0}'
    same "$(tracer report app.trc --csv | tr -d '\r')" \
        "$(tracer report app.trc --json | jq -r '(.[0] | keys_unsorted), (.[] | [.[]]) | join(",")')"
}

@test "--by takes several keys, as people type them" {
    same "$(rows '.step, .device, .total_ns' app.trc --by 'Step, DEVICE')" <<'EOF'
[1,null,17000000]
[2,null,5000000]
[null,null,2000000]
[1,"gpu:0",500000]
EOF
    same "$(rows '.category, .count' app.trc --by category | xargs)" "[app,3] [io,2] [gpu,1]"
    same "$(rows '.process, .pid, .thread, .tid' app.trc --by process,thread -e io | xargs)" \
        "[server,100,worker,100] [server,100,worker,101]"
    same "$(rows '."arg:path", .p50_ns' app.trc --by arg:path --name request | xargs)" \
        "[/a,10000000] [/b,4000000] [/hung,null]"
}

@test "--tree puts each row under the one that it ran inside" {
    same "$(rows '.depth, .name' app.trc --tree | xargs)" "[0,request] [1,read] [1,parse] [0,matmul]"
    has "$(tracer report app.trc --tree)" "0    read"
}

@test "hiding a region's children does not add to its self time" {
    same "$(rows .self_ns app.trc --name request)" "[6000000]"
    same "$(rows '.name, .self_ns' app.trc --min-duration 3ms | xargs)" "[read,7000000] [request,6000000]"
}

@test "--slowest says where the time went, and its command cuts the region out" {
    mv app.trc "it's an"$'\e'"app.trc"
    run -0 tracer report ./*.trc --slowest 2
    has "$output" '1. 10.0 ms  request [app] at 1.00 ms, on worker (100) of server'
    has "$output" 'path="/a" step=1'
    has "$output" '1.00 ms before it began'
    has "$output" '5.00 ms on CPU, 1.00 ms runnable, 4.00 ms blocked'
    has "$output" '7.00 ms in read'
    has "$output" 'syscall="read"'
    has "$output" '2. 7.00 ms  read'
    [[ $output != *$'\e'* && $output != *hung* ]]

    eval "$(sed -n 's/^ *trace  *//p' <<<"$output" | head -1)"
    same "$(events slowest-1.json 'select(.name == "request").args.path')" '"/a"'
}

@test "--slowest with --name still sees inside the regions" {
    same "$(rows '.args.path, .self_ns, .children, (.waits | length)' app.trc --slowest 9 --name request)" <<'EOF'
["/a",3000000,[{"name":"read","count":1,"total_ns":7000000}],1]
["/b",3000000,[{"name":"read","count":1,"total_ns":1000000}],0]
EOF
}

@test "the figures of a random capture agree with its regions" {
    make_capture random 2 20000 >random.trc
    trace2json random.trc -o random.csv
    tracer report random.trc --json >report.json
    tracer report random.trc --slowest 50 --json >slowest.json
    python3 - <<'EOF'
import csv, json, math

regions = [row for row in csv.DictReader(open("random.csv")) if row["unfinished"] == "false"]
rows = json.load(open("report.json"))
assert sum(row["count"] for row in rows) == len(regions) > 1000
for row in rows:
    exact = sorted(int(region["duration_ns"]) for region in regions if region["name"] == row["name"])
    assert (row["total_ns"], row["min_ns"], row["max_ns"]) == (sum(exact), exact[0], exact[-1])
    for percent in 50, 90, 99:
        right = exact[math.ceil(len(exact) * percent / 100) - 1]
        assert abs(row[f"p{percent}_ns"] - right) <= right / 100
longest = sorted((int(region["duration_ns"]) for region in regions), reverse=True)[:50]
assert [region["duration_ns"] for region in json.load(open("slowest.json"))] == longest
EOF
}

@test "lost events are stated beside the figures" {
    printf '%s\n' "10 scope 1 app work" "20 gap 50 dropped 12" "90 end 1" | make_capture >lossy.trc
    has "$(tracer report lossy.trc 2>/dev/null)" "Note: 12 events were lost"
    same "$(rows .lost_events lossy.trc)" "[12]"
    has "$(tracer report lossy.trc --slowest 1)" "events are missing in it"
}

@test "without scheduler records, time on the CPU is unknown rather than all of it" {
    printf '%s\n' "opening sched=0" "10 scope 1 app work" "90 end 1" | make_capture >plain.trc
    same "$(rows '.total_ns, .on_cpu_ns' plain.trc)" "[80,null]"
    run -0 tracer report plain.trc
    [[ $output == *work* && $output != *CPU* ]]
}

@test "a capture without scheduler records stays unknown when merged with one that has them" {
    printf '%s\n' "opening recording=2 sched=0" "10 scope 1 app blind" "20 end 1" |
        make_capture >blind.trc
    same "$(rows '.name, .on_cpu_ns' app.trc blind.trc --name '[bp]*')" <<'EOF'
["parse",2000000]
["blind",null]
EOF
}

@test "a region that reaches back before its thread's first event has no scheduler times" {
    make_capture >past.trc <<'EOF'
200 begin 1 app unseen @time=10
210 end 1 @time=190
300 wait 390 400 sleeping
420 begin 2 app seen @time=290
430 end 2 @time=410
EOF
    same "$(rows '.name, .on_cpu_ns' past.trc)" <<'EOF'
["unseen",null]
["seen",20]
EOF
}

@test "a piece that is missing between two others is reported, and not taken for time on the CPU" {
    printf '%s\n' "10 scope 1 app outer" "closing 1ms" | make_capture >first.trc
    for piece in 1 2; do
        printf '%s\n' "opening piece=$piece start=5ms" "6ms end 1" "7ms scope 2 app later" "8ms end 2" |
            make_capture >"$piece.trc"
        same "$(rows '.name, .on_cpu_ns' first.trc "$piece.trc" | xargs)" "[outer,null] [later,1000000]"
        has "$(tracer report first.trc "$piece.trc")" "4.00 ms between the captures is missing"
    done
    # Snapshots need not meet, but they are numbered without a hole.
    same "$(trace2json first.trc 1.trc -o - | jq .metadata.complete)" true
    same "$(trace2json first.trc 2.trc -o - | jq .metadata.complete)" false
}

@test "nor by a region that spans one break and is cut off at the next" {
    printf '%s\n' "10 scope 1 app outer" "20 wait 30 40 sleeping" "closing 1ms" | make_capture >0.trc
    printf '%s\n' "opening piece=1 start=5ms" "10 scope 1 app outer" "6ms instant app tick" \
        "closing 7ms" | make_capture >1.trc
    printf '%s\n' "opening piece=2 start=9ms" "10ms instant app tick" "closing 11ms" |
        make_capture >2.trc
    same "$(trace2json 0.trc 1.trc 2.trc -o - | jq -c '.traceEvents[] | select(.name == "outer").args')" \
        '{"unfinished":true}'
}

# pipeline STAGES: each stage waits from before the one that feeds it.
pipeline() {
    awk -v stages="$1" 'BEGIN {
        for (i = stages; i >= 1; i--) printf "thread %d 1 %d stage\n%d begin %d app receive\n", i, i, 1000 - i, i
        print "thread 999 1 999 source\n2000 instant app start @step=42 @out=1"
        for (i = 1; i <= stages; i++) printf "on %d\n%d end %d @in=%d @out=%d\n", i, 2000 + i, i, i, i + 1
    }' | sed '1i process 1 100 app' | make_capture
}

@test "a step travels the length of a pipeline, and past the limit there is a warning" {
    pipeline 64 >long.trc
    same "$(rows '.step, .count' long.trc --by step 2>&1)" '[42,64]'
    pipeline 70 >longer.trc
    has "$(tracer report longer.trc 2>&1)" "at most 64 flows"
}

@test "a wait's stack is shown on one line" {
    printf '%s\n' "stack 1 read fetch main" "0 scope 1 app slow" "1ms wait 5ms 5ms sleeping read 0 0 timer 1" \
        "6ms end 1" | make_capture >stack.trc
    has "$(tracer report stack.trc --slowest 1)" 'stack="read < fetch < main"'
}

@test "a span that does not nest, but stays on its thread, has the scheduler's times" {
    make_capture >overlap.trc <<'EOF'
0 begin 1 app first
10 begin 2 app second
20 end 1
30 wait 50 55 sleeping
100 end 2
EOF
    same "$(rows '.on_cpu_ns, .runnable_ns, .blocked_ns' overlap.trc --name second)" '[65,5,20]'
}

@test "--slowest names the slow child, however many others came before it" {
    for others in 20 200; do
        awk -v others=$others 'BEGIN { print "0 scope 1000 app request"
            for (i = 1; i <= others; i++) printf "%d scope %d app s%d\n%d end %d\n", 10 * i, i, i, 10 * i + 1, i
            print "5000 scope 999 app culprit\n9000 end 999\n10000 end 1000" }' | make_capture >many.trc
        same "$(rows '.children | length, .[0].name, .[-1].name, (map(.total_ns) | add)' \
            many.trc --slowest 1)" "[17,\"culprit\",\"(other)\",$((4000 + others))]"
    done
}

@test "a program's text cannot drive the terminal or a spreadsheet" {
    printf '%s\n' "10 scope 1 app =%1b[2J k%07=%c2%9b" "90 end 1" | make_capture >odd.trc
    has "$(tracer report odd.trc)" '=\x1b[2J'
    has "$(tracer report odd.trc --slowest 1)" 'k\x07="\xc2\x9b"'
    has "$(tracer diff odd.trc odd.trc)" '=\x1b[2J'
    has "$(tracer report odd.trc --csv)" $'"\'=\e[2J"'
    has "$(script -qec 'tracer report odd.trc --csv' /dev/null)" "\"'=?[2J\""
}

@test "keys past the limit share a row, and the totals stay right" {
    make_capture bulk 400000 1 args >bulk.trc
    tracer report bulk.trc --by arg:index --csv >rows.csv 2>notes
    has "$(<notes)" 'only the first 150000 keys have a row, and the rest share "(other)"'
    same "$(awk -F, 'NR > 1 { count += $2 } END { print NR - 1, count }' rows.csv)" "150001 400000"
    within_64_mib tracer report bulk.trc --by arg:index --csv
}

@test "mistakes get a message that shows a right value" {
    while IFS='|' read -r arguments hint; do
        # shellcheck disable=SC2086
        run -2 tracer $arguments
        has "$output" "$hint"
    done <<'EOF'
report|tracer report app.trc
report app.trc --by colour|--by step,device
report app.trc --by arg:|arg:NAME
report app.trc --slowest 0|such as 5
report app.trc --json --csv|one of
report app.trc --to 3|10ms
diff app.trc|before.trc after.trc
diff app.trc app.trc --fail-above lots|2.5%
diff app.trc missing.trc|missing.trc
EOF
    run -1 tracer report missing.trc
    run -1 bash -c 'tracer report app.trc >/dev/full'
    has "$output" "No space left on device"
    run -0 --separate-stderr tracer report app.trc --name nothing --json
    same "$output" "[]"
}

@test "diff shows what changed, appeared and vanished" {
    timed same:20:1000 slow:20:1000 fast:20:1000 rare:9:1000 old:1:50 >before.trc
    timed same:20:1020 slow:30:2000 fast:20:500 rare:20:9000 new:2:70 >after.trc
    run -1 --separate-stderr tracer diff before.trc after.trc --fail-above 10%
    same "$output" <<'EOF'
 before    after   change  n before  n after   verdict  name
1.00 us  2.00 us  +100.0%        20       30    slower  slow
1.00 us   500 ns   -50.0%        20       20    faster  fast
1.00 us  1.02 us    +2.0%        20       20        ok  same
1.00 us  9.00 us  +800.0%         9       20   too few  rare
      -    70 ns        -         0        2  appeared  new
  50 ns        -        -         1        0  vanished  old
EOF
    same "$(tracer diff before.trc after.trc --json --name slow | jq -c '.[] | [.[]]')" \
        '["slow","slower",20,30,1000,2000,100]'
}

@test "diff fails only past --fail-above, and never on a few samples" {
    timed work:10:1000 rare:9:1000 >before.trc
    timed work:10:1500 rare:9:9000 >after.trc
    tracer diff before.trc before.trc --fail-above 0
    tracer diff before.trc after.trc
    tracer diff before.trc after.trc --fail-above 50
    run -1 tracer diff before.trc after.trc --fail-above 49.9
    has "$output" "1 median grew by more than 49.9%"
    run -0 tracer diff before.trc after.trc --fail-above 1 --name rare
    has "$output" "nothing could be judged"
}
