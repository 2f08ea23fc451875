#!/usr/bin/env bats
# What each output format holds, as its real reader sees it.

load reading

setup() {
    enter_test_directory
}

# convert ENDING...: makes t.ENDING from the script on stdin.
convert() {
    make_capture >t.trc
    for ending; do
        trace2json t.trc -o "t.$ending"
    done
}

awkward_values() {
    cat <<'EOF'
10 scope 1 app q%22%5c%0a%7f%c2%9b%ff exact=9007199254740992 long=-9007199254740993 top=18446744073709551615u at=0xdead yes=true none=null
20 end 1
30 scope 2 app floats whole=2.0 tenth=0.1 tiny=5e-324 huge=1e300 minus=-0.0 nan=nan inf=-inf
40 end 2
EOF
}

training_step() {
    cat <<'EOF'
1000 scope 1 app train @step=7
2000 scope 2 app launch batch=32 @out=5
2500 end 2
3000 begin 3 gpu matmul @device=gpu:0 @resource=stream%207 @in=5 size=4096
6000 end 3
7000 counter app memory @value=1.5
8000 begin 4 net fetch
8100 begin 5 net fetch
8200 end 4
8300 end 5
9000 end 1
EOF
}

@test "JSON has the frame, the order and the events of the trace event format" {
    convert json <<'EOF'
opening start=1000 unix=1700000000000000001
process 1 200 late
process 2 100 early
thread 1 1 200 other
1001 instant app mark
thread 2 2 100 main
2000 scope 1 app work n=1
2500 counter app depth @value=3 unit=items
3500 end 1
4000 scope 2 app empty
4000 end 2
EOF
    same "$(jq -c '[.displayTimeUnit, (.metadata | ."highres-ticks", .complete, .start_unix_ns,
                    .start_monotonic_ns)]' t.json)" '["ns",true,true,"1700000000000000001","1000"]'
    same "$(jq -c '.traceEvents[:8][] | [.ph, .pid, .tid, .name, .args[]]' t.json)" <<'EOF'
["M",100,null,"process_name","early"]
["M",100,null,"process_sort_index",100]
["M",100,100,"thread_name","main"]
["M",100,100,"thread_sort_index",100]
["M",200,null,"process_name","late"]
["M",200,null,"process_sort_index",200]
["M",200,200,"thread_name","other"]
["M",200,200,"thread_sort_index",200]
EOF
    same "$(jq -c '.traceEvents[8:] | sort_by(.ts)[]' t.json)" <<'EOF'
{"ph":"i","pid":200,"tid":200,"cat":"app","name":"mark","ts":0.001,"s":"t"}
{"ph":"X","pid":100,"tid":100,"cat":"app","name":"work","ts":1,"dur":1.5,"args":{"n":1}}
{"ph":"C","pid":100,"tid":100,"cat":"app","name":"depth","ts":1.5,"args":{"value":3}}
{"ph":"i","pid":100,"tid":100,"cat":"app","name":"empty","ts":3,"s":"t"}
EOF
}

@test "JSON spells awkward values exactly, and strictly" {
    awkward_values | convert json
    trace-rows t.json
    has "$(<t.json)" '"name":"q\"\\\n\u007f\u009b�"'
    has "$(<t.json)" '{"exact":9007199254740992,"long":"-9007199254740993","top":"18446744073709551615","at":"0xdead","yes":true,"none":null}'
    has "$(<t.json)" '{"whole":2.0,"tenth":0.1,"tiny":5e-324,"huge":1e+300,"minus":-0.0,"nan":"NaN","inf":"-Infinity"}'
}

@test "a capture with no events gives valid files" {
    convert json csv folded </dev/null
    same "$(jq -c '.traceEvents | map(select(.ph != "M"))' t.json)" "[]"
    same "$(wc -l <t.csv)" 1
    [ ! -s t.folded ]
}

@test "Perfetto reads every duration in JSON to the nanosecond" {
    need_perfetto
    awk 'BEGIN { for (i = 1; i <= 5000; i++) {
                     ns = i <= 4000 ? i : i * 7777777
                     printf "%.0f scope %d app work ns=%.0f\n%.0f end %d\n", at, i, ns, at + ns, i
                     at += ns } }' | convert json
    same "$(sql t.json "select sum(dur = extract_arg(arg_set_id, 'args.ns')) from slice")" 5000
}

@test "each arrow joins the right two slices in Perfetto" {
    need_perfetto
    convert json pftrace <<'EOF'
process 1 100 app
process 2 200 peer
thread 1 1 100 main
thread 2 1 101 pool
thread 3 2 200 peer
on 1
# Fan-out, from a region whose child begins with it.
100 scope 1 app a is=fan @out=1
100 scope 2 app a is=child
150 end 2
200 end 1
# The same id again, given at the end of a region that has a child.
1000 scope 3 app a is=late_out
1100 scope 4 app a is=child
1200 end 4
1300 end 3 @out=1
2000 instant app a is=point @out=2
3000 begin 5 app a is=async @out=3
4100 instant app a is=after_start @out=4
5000 instant app a is=tie_1 @out=5
6050 begin 6 gpu a is=tie_1_in @in=6 @device=gpu @resource=s @time=6000
6100 end 6
7000 instant app a is=untaken @out=7
on 2
300 scope 11 app b is=fan_1 @in=1
300 scope 12 app b is=child
350 end 12
400 end 11
1400 instant app b is=reused @in=1
3100 end 5
3200 instant app b is=from_async @in=3
4000 scope 13 app b is=late_in
4200 end 13 @in=4
4300 scope 14 app b is=late_parent
4400 scope 15 app b is=child
4500 end 15
4600 end 14 @in=4
5000 instant app b is=tie_2_in @in=5
6000 instant app b is=tie_2 @out=6
7100 instant app b is=no_source @in=99
on 3
500 scope 21 app c is=fan_2 @in=1
600 end 21
2100 instant app c is=from_point @in=2
EOF
    for trace in t.json t.pftrace; do
        loads_cleanly $trace
        same "$(arrows $trace is)" <<'EOF'
after_start,late_in
after_start,late_parent
async,from_async
fan,fan_1
fan,fan_2
late_out,reused
point,from_point
tie_1,tie_2_in
tie_2,tie_1_in
EOF
    done
}

@test "Perfetto finds threads, devices, counters and async slices in both of its formats" {
    need_perfetto
    training_step | convert json.gz pftrace
    for trace in t.json.gz t.pftrace; do
        same "$(sql $trace "select p.name, t.name, s.name, s.ts, s.depth from slice s
                            left join thread_track k on track_id = k.id left join thread t using (utid)
                            left join process p using (upid) order by s.ts")" <<'EOF'
app,main,train,1000,0
app,main,launch,2000,1
gpu:0,stream 7,matmul,3000,0
app,main,fetch,8000,1
,,fetch,8100,0
EOF
        same "$(sql $trace "select ts, value from counter")" 7000,1.5
    done
    same "$(sql t.pftrace "select int_value from metadata where name = 'cr-complete'")" 1
}

@test "counters that are no ordinary numbers do not spoil the import" {
    need_perfetto
    printf '10 counter app level @value=%s\n' nan inf 18446744073709551615u -5 | convert json pftrace
    for trace in t.json t.pftrace; do
        perfetto-sql --check $trace
        same "$(sql $trace "select count(*), min(value) from counter")" 4,-5
    done
}

@test "a seeded random capture has the same regions, times and arguments in every format" {
    need_perfetto
    need_xla
    make_capture random 1 6000 >t.trc
    for ending in json json.gz csv pftrace xplane.pb; do
        trace2json t.trc -o t.$ending
        trace-rows t.$ending >$ending.rows
        diff json.rows $ending.rows
    done
    (($(wc -l <json.rows) > 1000))
    trace-rows --perfetto t.json | diff json.rows -
    loads_cleanly t.json
    loads_cleanly t.pftrace
    arrows t.json n >joined
    [[ -s joined ]]
    same "$(wc -l <joined)" "$(grep -c '"ph":"f"' t.json)"
    arrows t.pftrace n | diff joined -
}

@test "awkward and long text and values are the same in the protobuf formats" {
    need_perfetto
    need_xla
    long=$(printf '%01000d' 7)x
    {
        awkward_values
        for i in 1 2 3; do
            echo "${i}00 scope 1$i app long @name=$long a=$long b=$long"
            echo "${i}50 end 1$i"
        done
    } | sed 's/ nan=nan//; s/ minus=-0.0//' | convert json pftrace xplane.pb # SQL has neither.
    trace-rows t.json >expected
    same "$(wc -l <expected)" 5
    trace-rows t.pftrace | diff expected -
    trace-rows t.xplane.pb | diff expected -
}

@test "a .pftrace is under half the size of JSON" {
    for shape in plain args flows; do
        make_capture bulk 20000 4 $shape >t.trc
        json=$(trace2json t.trc -o - | wc -c)
        trace2json t.trc -o t.pftrace
        (($(wc -c <t.pftrace) < json / 2))
    done
}

@test "XLA's converter shows host and device events with their arguments" {
    need_xla
    training_step | convert xplane.pb
    xplane-dump --viewer t.xplane.pb >viewer
    same "$(jq -sc '(map(select(.name == "process_name") | {"\(.pid)": .args.name}) | add) as $planes
                    | map(select(.ph == "X" and .name != "fetch")) | sort_by(.ts)[]
                    | [$planes["\(.pid)"], .name, .ts, .args]' -S viewer)" <<'EOF'
["/host:CPU","train",1,{"category":"app","step":"7","step_num":"7"}]
["/host:CPU","launch",2,{"batch":"32","category":"app","step":"7"}]
["/device:CUSTOM:gpu:0","matmul",3,{"category":"gpu","size":"4096","step":"7"}]
["/host:CPU","memory",7,{"value":"1.5"}]
EOF
}

@test "an XPlane has lines that only nest, counters, and one id for a flow that fans out" {
    need_xla
    { training_step; echo "9500 instant app again @in=5"; } | convert xplane.pb
    xplane-dump t.xplane.pb | jq -c 'select(.type == "event")' >events
    same "$(jq -r '"\(.line): \(.name)"' events | sort)" <<'EOF'
_counters_: memory
main (async): fetch
main: again
main: fetch
main: launch
main: train
stream 7: matmul
EOF
    same "$(jq -sc 'map(.stats | ._p // ._c // empty) | [length, (unique | length)]' events)" '[3,1]'
}

@test "counters of one name stay apart by category and by resource" {
    convert json pftrace <<'EOF'
10 counter gpu depth @value=1 @device=gpu:0 @resource=a
20 counter gpu depth @value=2 @device=gpu:0 @resource=b
30 counter gpu depth @value=3 @device=gpu:1 @resource=a
40 counter net bytes @value=4
50 counter disk bytes @value=5
60 counter disk depth @value=6
70 counter net bytes @value=7 @name=eth0
EOF
    names="depth (a),depth (b),depth,net:bytes,disk:bytes,depth,eth0"
    same "$(jq -r '[.traceEvents[] | select(.ph == "C").name] | join(",")' t.json)" "$names"
    need_perfetto
    same "$(sql t.pftrace 'select count(distinct track_id) from counter')" 7
}

@test "an XPlane has each stat once on an event, and one id for its name" {
    awk 'BEGIN { for (i = 1; i <= 3000; i++) for (again = 0; again < 2; again++)
                     printf "%d instant app filler text=%01000dx @step=1\n", i, i
                 print "5000 instant app own @packed=own#_r=1,step_num=7,_pt=3,_p=9# @out=1"
                 print "6000 instant app taker @in=1" }' | convert xplane.pb
    same "$(grep -aoF step_num t.xplane.pb | wc -l)" 1

    need_xla
    same "$(xplane-dump t.xplane.pb | jq -cS 'select(.type == "event" and .name == "own") | .stats')" \
        '{"_p":9,"_pt":3,"_r":1,"step":7,"step_num":7}'
}

@test "every event of a .pftrace says that it needs its sequence's state" {
    make_capture bulk 100 >t.trc
    trace2json t.trc -o t.pftrace
    # Sequence 2 (field 10), SEQ_NEEDS_INCREMENTAL_STATE (field 13), then the event (field 11).
    same "$(od -An -v -tx1 t.pftrace | tr -d '\n' | grep -o '50 02 68 02 5a' | wc -l)" 200
}

@test "--tensorboard writes where XProf looks, whatever the host calls itself" {
    need_xla
    printf '%s\n' "opening unix=1700000000000000000 host=../a/b" "10 instant app mark" | convert
    TZ=UTC trace2json t.trc --tensorboard logs/run --host-plane "Host Threads"
    same "$(find logs -type f)" logs/run/plugins/profile/2023_11_14_22_13_20/_._a_b.xplane.pb
    same "$(xplane-dump logs/run/plugins/profile/*/* |
        jq -c 'select(.type == "plane") | [.name, .stats.profile_start_time != null]')" <<'EOF'
["Host Threads",false]
["Task Environment",true]
EOF
}

@test "an XPlane whose picoseconds would overflow is refused" {
    echo "107d instant app late" | convert json
    run -1 trace2json t.trc -o t.xplane.pb
    has "$output" "more than 106 days"
    [ ! -e t.xplane.pb ]
}

@test "CSV has a row a region, and its text stays text" {
    convert csv <<'EOF'
100 scope 1 app =SUM(A1) path=a,%22b%22 @step=-2
150 instant app mark
200 scope 2 app %20@cmd;x%0a
300 wait 340 350 sleeping
400 end 2
500 end 1
EOF
    same "$(tr '\r' '~' <t.csv)" <<'EOF'
name,category,start_ns,duration_ns,pid,process,tid,thread,depth,step,unfinished,on_cpu_ns,runnable_ns,blocked_ns,queue_ns,args~
'=SUM(A1),app,100,400,100,app,100,main,0,-2,false,350,10,40,,"{""path"":""a,\""b\"""",""step"":-2,""on_cpu_ns"":350,""runnable_ns"":10,""blocked_ns"":40}"~
"' @cmd;x
",app,200,200,100,app,100,main,1,-2,false,150,10,40,,"{""step"":-2,""on_cpu_ns"":150,""runnable_ns"":10,""blocked_ns"":40}"~
EOF
}

@test "folded stacks hold self time by nesting" {
    convert folded <<'EOF'
0 scope 1 app main
100 scope 2 app a;b%0a
130 scope 3 app leaf
140 end 3
200 end 2
300 scope 4 app a;b%0a
350 end 4
400 begin 5 gpu matmul @device=gpu:0 @resource=s
470 end 5
1000 end 1
EOF
    same "$(sort t.folded)" <<'EOF'
gpu:0;matmul 70
main 850
main;a:b_ 140
main;a:b_;leaf 10
EOF
    same "$(trace2json t.trc --from 180ns --to 250ns --format folded -o - | sort)" $'main 50\nmain;a:b_ 20'
}

@test "distinct names on many threads are converted in bounded memory, and lose nothing" {
    awk 'BEGIN { print "process 1 100 app"
                 for (i = 1; i <= 10000; i++) print "thread", i, 1, 99 + i, "worker"
                 for (i = 1; i <= 300000; i++)
                     printf "on %d\n%d scope %d app job @name=%0200dx\n%d end %d\n",
                            i % 10000 + 1, 10 * i, i, i, 10 * i + 3, i }' | convert folded
    same "$(awk '{ total += $2 } END { print NR, total }' t.folded)" "300000 900000"
    for format in json pftrace xplane csv folded; do
        within_64_mib trace2json t.trc --format $format -o /dev/null
    done
}
