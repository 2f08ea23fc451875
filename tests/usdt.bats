#!/usr/bin/env bats
# --usdt on programs of our own: operands, specs, and which processes are probed.

load recording

setup_file() {
    build shop.c
    build shop.c -DMIXED -o "$BATS_FILE_TMPDIR/mixed"
    build shop.c -shared -fPIC -o "$BATS_FILE_TMPDIR/libshop.so"
}
setup() { begin_recording_test; }
teardown() { end_recording_test; }

# launch OPTION... -- COMMAND...: leaves out.json.
launch() {
    tracer -o out.json "$@" </dev/null >target.log 2>tracer.log
}

# An event a line: its name, and the arguments that the program gave it.
shown() {
    events out.json 'select(.cat != "sched") | [.name,
        (.args // {} | del(.on_cpu_ns, .runnable_ns, .blocked_ns))]'
}

gaps() {
    grep -c 'before they were armed' tracer.log || true
}

# The value of shop:sale's semaphore in that process.
semaphore() {
    local file base offset
    file=$(grep -m1 -oE '/.*shop.*' <(tac "/proc/$1/maps"))
    base=$(grep -m1 -F "$file" "/proc/$1/maps" | cut -d- -f1)
    offset=$(nm "$file" | awk '$3 == "shop_sale_semaphore" { print $1 }')
    dd if="/proc/$1/mem" bs=1 skip=$((0x$base + 0x$offset)) count=2 status=none | od -An -tu2
}

is_raised() { (($(semaphore "$1") > 0)); }
is_lowered() { (($(semaphore "$1") == 0)); }

# Another process of the same file, which is not traced. Sets $bystander.
start_bystander() {
    mkfifo bystander.in
    shop sell 1000 <>bystander.in >bystander.out 3>&- 7>&- &
    bystander=$!
    started+=("$bystander")
    wait_for bystander.out ready
}

@test "every form of operand is read, and a bad one or a bad note costs only itself" {
    [[ $(uname -m) == x86_64 ]] || skip "the notes are x86-64 assembly"
    for flags in -pie -no-pie; do
        build operands.c "$flags"
        trace --usdt 'forms:*' -- operands
        same "$(events out.json '[.name, .args[]?]')" <<'ROWS'
["widths","9833440827789222529","-8613303245920329087",1144201857,8833,129,-127,34,-2,65534,-2]
["constants",-5,16,"18446744073709551615","-9223372036854775808",255]
["memory",30,-40,10,77,-20,30]
["indexed",-40,10,-40,30]
["symbols",10,30,-40,-20]
["floats",2.5,-0.75,2.5]
["intel",34,-5,-20,-40,30]
["unreadable",1,null,2]
["twice"]
ROWS
    done
    same "$(sed -nE 's/.*warning: forms:(\w+) in .*operands:/\1/p' tracer.log)" <<'LINES'
bad_semaphore a site is left out: its note points at no semaphore
not_a_nop a site is left out: its note points at no nop
nowhere a site is left out: its note points at no nop
unreadable argument arg0 is left out: it is 8f@%xmm0, which a probe cannot read
unreadable argument arg2 is left out: it is -4@missing(%rip), and the file's symbol table does not say where that is
unreadable argument arg3 is left out: it is 8@%fs:40, which a probe cannot read
LINES

    start_target operands
    run -1 tracer -p "$target" -o out.trc --usdt forms:not_a_nop
    has "$output" "no usable probes"
}

@test "a glob pairs by suffix, and unbalanced probes make no false region" {
    trace --usdt 'shop:*' --usdt 'shop:call__*(_,name:str,depth)' -- shop orders
    same "$(shown)" <<'ROWS'
["order",{"arg0":1,"end_arg0":100}]
["pay",{}]
["outer",{"depth":0}]
["inner",{"depth":1}]
["innermost",{"depth":2}]
["order",{"arg0":2,"end_arg0":200}]
["pay",{"unfinished":true}]
["order",{"arg0":3,"unfinished":true}]
["order__failed",{}]
["order",{"arg0":4,"end_arg0":400}]
["lonely__start",{}]
ROWS
    same "$(events out.json 'select(.cat != "sched").cat' | sort -u)" '"shop"'
    same "$(jq .metadata.unmatched_ends out.json)" 1
    has "$(cat convert.log)" "1 end without a begin"
    has "$(tracer report out.trc 2>&1)" "1 end without a begin"
}

@test "a pair may have two ends, and a spec is read as people type it" {
    trace --usdt ' Shop : order-start( id:HEX ) .. order__done(total) | shop:order__failed ' \
        -- shop orders
    same "$(shown)" <<'ROWS'
["order",{"id":"0x1","total":100,"end":"order__done"}]
["order",{"id":"0x2","total":200,"end":"order__done"}]
["order",{"id":"0x3","end":"order__failed"}]
["order",{"id":"0x4","total":400,"end":"order__done"}]
ROWS
}

@test "one probe may end a region and begin the next" {
    trace --usdt 'shop:order__start(id)..pay__begin' --usdt 'shop:pay__begin..order__done()' \
        -- shop orders
    same "$(shown | head -n 2)" <<'ROWS'
["order",{"id":1}]
["pay",{}]
ROWS
}

@test "strings may hold any bytes, be missing or too long, or lie in untouched pages" {
    for attach in auto perf; do
        trace --attach "$attach" --usdt 'shop:label(a:str,b:str)' -- shop labels
        same "$(events out.json 'select(.name == "label").args | select(.a == .b).a |
                                 if length > 99 then [length, .[-2:]] else . end')" <<'ROWS'
"café \"\n�"
""
null
null
"cold"
"end"
[1024,"xx"]
[1024,"x…"]
ROWS
    done
}

@test "a page that the program serves itself is not waited for" {
    start_target shop unserved 3000
    start_tracer -p "$target" -o out.json --usdt 'shop:label(text:str)'
    step '^done'
    wait "$tracer"
    same "$(events out.json 'select(.name == "label").args.text' | uniq -c | xargs)" "1 served 3000 null"
}

@test "an untouched page is read while other threads change the mappings" {
    trace --no-sched --usdt 'shop:label(text:str)' -- shop changes 5000
    same "$(events out.json 'select(.name == "label").args.text' | grep -cx '""')" 5000
}

@test "they mix in order with tracer.h's sites, staged ones too" {
    trace --delivery batch --usdt 'shop:order__*(number)' -- mixed mix 2000
    (($(summary batched) > 0))
    same "$(shown | tr -dc 'a-z0-9\n' | sed 's/number/ /')" \
        "$(seq 0 1999 | sed 's/.*/round &\norder &\ninside &/')"
    same "$(events out.json 'select(.args.unfinished or .ph == "b")')" ""
}

@test "the provider is a category for -e" {
    trace -e '!shop' --usdt 'shop:order__*' -- mixed mix 3
    same "$(count round) $(count order)" "3 0"
    trace -e Shop --usdt 'shop:order__*' -- mixed mix 3
    same "$(count round) $(count order)" "0 3"

    start_target mixed mix 3
    run -2 tracer -p "$target" -e shpo --usdt 'shop:order__*'
    has "$output" "the known ones are: own, shop"
}

@test "with a stalled tracer and a tiny ring, recorded + lost = fired" {
    start_target shop sell 20000
    start_tracer -p "$target" -o out.trc -b 64K --usdt shop:sale
    kill -STOP "$tracer"
    finish_target
    kill -CONT "$tracer"
    wait "$tracer"
    convert
    lost=$(jq .metadata.lost_events out.json)
    ((lost > 0))
    same "$(($(count sale) + lost))" 20000
}

@test "each numbered capture stands alone" {
    start_target shop fork-twice 3
    start_tracer -p "$target" -o out.trc --usdt shop:sale
    step forked
    kill -USR1 "$tracer"
    wait_for tracer.log 'handed over'
    finish_recording
    same "$(count sale)" 3
}

@test "without -f, neither another process nor a child is probed" {
    start_bystander
    for attach in auto perf; do
        start_target shop stray 7
        start_tracer -p "$target" -o out.json --attach "$attach" --usdt shop:sale
        is_raised "$target"
        is_lowered "$bystander"
        step 'child is off'
        wait "$tracer"
        same "$(count sale)" 7
    done
}

@test "a killed tracer leaves the semaphores down" {
    start_target shop report 2
    start_tracer -p "$target" -o out.trc --usdt shop:sale
    step '^on'
    kill -KILL "$tracer"
    eventually is_lowered "$target"
    finish_target
}

@test "with -f and under launch, no child's first event is missed" {
    for attach in auto perf; do
        trace -f --attach "$attach" --usdt shop:sale -- shop forks 200
        same "$(count sale) $(gaps)" "200 0"
        launch --attach "$attach" --usdt shop:sale -- shop forks 200
        same "$(count sale) $(gaps)" "200 0"
    done
}

@test "another process of the file is left alone until the target forks, and is never recorded" {
    start_bystander
    for attach in auto perf; do
        launch --attach "$attach" --usdt shop:sale -- shop sell 5
        same "$(count sale) $(gaps)" "5 0"
        run -1 grep 'every process' tracer.log
    done

    start_target shop fork-twice 50
    start_tracer -fp "$target,$target" -o out.json --usdt shop:sale
    is_lowered "$bystander"
    step forked
    wait_for tracer.log "probed in every process.*process $bystander "
    echo >bystander.in
    wait "$bystander"
    finish_target
    wait "$tracer"
    same "$(events out.json "select(.name == \"sale\").pid == $target" | grep -c true)" 100
    # The first child's event is either there or inside the gap.
    (($(count sale) == 150 || $(count sale) == 151))
    same "$(gaps)" 1
}

@test "launch sees through wrappers, scripts and a program beside the command" {
    printf '#!/bin/sh\nshop sell 3\nexec shop sell 4\n' >script
    mkdir package
    cp "$BATS_FILE_TMPDIR/shop" package/server
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nname=ser\n"${0%%/*}/${name}ver" sell 7\n' >package/control
    chmod +x script package/control

    for command in 'shop sell 3; shop sell 4' 'env A=1 nice shop sell 7' ./script package/control; do
        launch --usdt shop:sale -- sh -c "$command"
        same "$(count sale) $(gaps)" "7 0"
    done
}

@test "a library that is loaded later is attached, and its gap is marked" {
    cp "$BATS_FILE_TMPDIR/libshop.so" .
    for attach in auto perf; do
        PLUGIN=$PWD/libshop.so start_target shop plugin 9
        start_tracer -p "$target" -o out.json --attach "$attach" --usdt shop:sale
        step loaded
        eventually is_raised "$target"
        finish_target
        wait "$tracer"
        same "$(count sale) $(gaps)" "9 1"
        grep -q libshop.so out.json
    done
}

@test "a program that lld linked has its semaphores raised under launch" {
    build shop.c -fuse-ld=lld -o "$BATS_FILE_TMPDIR/lld-shop"
    start_target tracer -o out.json --usdt shop:sale -- lld-shop sell 6
    wait_for target.log '^tracer: recording'
    eventually is_raised "$(pgrep -P "$target" lld-shop)"
    finish_target
    same "$(count sale)" 6
}

@test "a process is heard after its main thread exits, and after another thread execs" {
    for attach in auto perf; do
        start_target shop leaderless 4
        step alone
        eventually grep -q zombie "/proc/$target/status"
        start_tracer -p "$target" -o out.json --attach "$attach" --usdt shop:sale
        finish_target
        wait "$tracer"
        same "$(count sale)" 4

        start_target shop thread-exec
        start_tracer -p "$target" -o out.json --attach "$attach" --usdt shop:sale
        step
        eventually awk '/^ready/ { n++ } END { exit n != 2 }' target.log
        eventually is_raised "$target"
        finish_target
        wait "$tracer"
        same "$(count sale)" 5
    done
}

@test "a spec that matches nothing says what there is" {
    start_target shop sell 1
    echo precious >out.trc
    run -1 tracer -p "$target" -o out.trc --usdt shop:sale --usdt 'shop:order__start..order__dne'
    has "$output" "no probes match shop:order__dne; that provider has: call__entry, call__return, "
    run -1 tracer -p "$target" -o out.trc --usdt postgresql
    same "$output" "tracer: --usdt 'postgresql': no probes match postgresql:*; the providers are: shop"
    same "$(cat out.trc)" precious

    launch --usdt shop:sale --usdt 'shop:x*' -- shop sell 2
    grep -q "warning: --usdt 'shop:x\*': no probes match" tracer.log
    same "$(count sale)" 2
}

@test "a bad spec is a usage error that shows a right one" {
    for spec in '' mysql shop: 'shop:a(b:text)' 'shop:a..' 'shop:a|b' shop:a,shop:b 'shop:a(b'; do
        run -2 tracer --usdt "$spec" -- true
        has "$output" "--usdt '$spec': "
        has "$output" "'python:gc__start(generation)..gc__done'"
    done
}
