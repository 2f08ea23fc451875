#!/usr/bin/env bats
# trace2json as a command: where it writes, what it says, and what it leaves when it fails.

load reading

setup() {
    enter_test_directory
    make_capture >app.trc <<'EOF'
1ms scope 1 app request @step=1
2ms scope 2 io read
3ms end 2
4ms end 1
5ms scope 3 app request @step=2
6ms scope 4 io write
6100us end 4
9ms end 3
EOF
}

names() {
    trace2json -o - "$@" | events - .name | xargs
}

@test "the default output is the capture's name with .json, as private as a capture" {
    umask 022
    run -0 trace2json app.trc
    has "$output" "wrote app.json: 4 regions, 0 other events, 0 lost"
    same "$(stat -c %a app.json)" 600
    trace2json app.trc --format perfetto
    [ -s app.pftrace ]
}

@test "- is stdin and stdout, and messages stay on stderr" {
    trace2json app.trc
    trace2json - < <(cat app.trc) | cmp - app.json
    trace2json app.trc -o - | cmp - app.json
    trace2json app.trc -o /dev/stdout | cmp - app.json
}

@test "an ending in any letter case picks the format, and --format overrides it" {
    trace2json app.trc
    trace2json app.trc -o APP.JSON.GZ
    gunzip <APP.JSON.GZ | cmp - app.json
    trace2json app.trc -o notes.json --format CSV
    has "$(head -1 notes.json)" name,category,
}

@test "gzipped JSON is one member, however long" {
    make_capture bulk 50000 >bulk.trc
    trace2json bulk.trc -o bulk.json.gz
    # The size that gzip lists is that of the last member.
    same "$(gzip -l bulk.json.gz | awk 'END { print $2 }')" "$(gunzip <bulk.json.gz | wc -c)"
}

@test "--help has examples and --version the release" {
    run -0 trace2json --help
    has "$output" "trace2json app.trc -o app.pftrace"
    run -0 trace2json --version
    [[ $output =~ ^trace2json\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a usage error exits with 2 and shows a right value" {
    while IFS='|' read -r arguments hint; do
        # shellcheck disable=SC2086
        run -2 trace2json $arguments
        has "$output" "$hint"
    done <<'EOF'
|trace2json app.trc
app.trc -o app.txt|.json, .json.gz, .pftrace
app.trc --format yaml|json, json.gz, pftrace
app.trc --from 5|10ms
app.trc --min-duration soon|10ms
app.trc --from 2s --to 1s|--from 1s --to 1.5s
app.trc -e io,,app|io,net
app.trc --step first|such as 12
app.trc --step 1 --step 2|--step once
app.trc app.json|-o app.json
app.trc --tensorboard logs -o app.json|drop -o
app.trc --host-plane x|.xplane.pb
EOF
    same "$(ls -A)" app.trc
}

@test "an output that cannot be written gets one message with the remedy" {
    run -1 trace2json app.trc -o missing/app.json
    same "$output" "trace2json: cannot write missing/app.json: No such file or directory; create its directory, or choose another with -o"
    mkdir folder.json
    run -1 trace2json app.trc -o folder.json
    has "$output" "give -o the name of a file"
    for format in json json.gz pftrace xplane csv folded; do
        run -1 trace2json app.trc -o /dev/full --format $format
        has "$output" "No space left on device; free some space"
        same "${#lines[@]}" 1
    done
}

@test "a failure leaves an existing output as it was, and nothing beside it" {
    mkdir out
    echo precious >out/app.json
    echo "not a capture" >notes.trc
    run -1 trace2json notes.trc -o out/app.json
    make_capture bulk 20000 >bulk.trc
    run -1 prlimit --fsize=1000000 trace2json bulk.trc -o out/app.json
    has "$output" "File too large"
    same "$(ls -A out; cat out/app.json)" $'app.json\nprecious'
}

@test "so does being killed while it waits for input" {
    mkdir out
    echo precious >out/app.json
    mkfifo slow.trc
    trace2json slow.trc -o out/app.json 3>&- &
    exec {writer}>slow.trc # returns once trace2json has opened its output and is reading
    kill $!
    wait $! || same $? 143
    exec {writer}>&-
    same "$(ls -A out; cat out/app.json)" $'app.json\nprecious'
}

@test "a capture is never its own output, under any name" {
    cp app.trc copy
    ln -s app.trc link.json
    run -1 trace2json app.trc -o link.json
    has "$output" "is a capture being read"
    run -1 bash -c 'trace2json - -o app.trc --format json <app.trc'
    cmp app.trc copy
}

@test "links are followed, and pipes and devices are written in place" {
    mkdir real links
    ln -s ../real/new.json links/app.json
    trace2json app.trc -o links/app.json
    [ -L links/app.json ]
    mkfifo pipe
    trace2json app.trc -o pipe 3>&- &
    cmp pipe real/new.json
    wait $!
    trace2json app.trc -o /dev/null
    [ -c /dev/null ]
}

@test "under sudo it has the invoking user's rights" {
    ((EUID == 0)) || skip "only root can stand in for sudo"
    mkdir -m 777 open
    echo precious >open/root.json
    cd open
    SUDO_UID=65534 SUDO_GID=65534 trace2json - -o mine.json <../app.trc
    same "$(stat -c %u:%g mine.json)" 65534:65534
    SUDO_UID=65534 SUDO_GID=65534 run -1 trace2json - -o root.json <../app.trc
    has "$output" "Permission denied"
    same "$(cat root.json)" precious
}

@test "losses and a cut capture are in the last line and the metadata" {
    make_capture >cut.trc <<'EOF'
10 instant app first
20 gap 90 dropped 7
100 instant app second
cut
EOF
    run -0 trace2json cut.trc
    has "${lines[-1]}" "7 lost, incomplete"
    same "$(jq -c '.metadata | [.lost_events, .complete]' cut.json)" '[7,false]'
}

@test "JSON that is too large for viewers gets a hint" {
    make_capture bulk 6500000 >bulk.trc
    run -0 trace2json bulk.trc -o /dev/null
    has "$output" "more than viewers open; write a .pftrace instead, or cut it with --from"
}

@test "filters choose what is written, and keep regions that straddle the cut" {
    same "$(names app.trc --from 3500us --to 5.5ms)" "request request"
    same "$(names app.trc --min-duration '1 MS')" "request read request"
    same "$(names app.trc -e IO)" "read write"
    same "$(names app.trc --name 'r*d')" "read"
    same "$(names app.trc --step 2)" "request write"
    run -0 trace2json app.trc --from 1s
    has "$output" "nothing passes the filters; the capture spans 9.00 ms"
    run -0 trace2json app.trc -e io,nte
    has "$output" "-e names 'nte', a category that was not recorded"
}

@test "captures from two hosts merge on the wall clock, with equal pids kept apart" {
    printf '%s\n' "opening recording=1 unix=5000000000 host=a boot=a" "10 instant app from_a" |
        make_capture >a.trc
    printf '%s\n' "opening recording=2 unix=5000001000 host=b boot=b" "10 instant app from_b" |
        make_capture >b.trc
    trace2json a.trc b.trc -o both.json
    same "$(events both.json '[.name, .ts]' | sort | xargs)" "[from_a,0.01] [from_b,1.01]"
    same "$(events both.json .pid | sort -u | wc -l)" 2
    same "$(jq '[.traceEvents[] | select(.name == "process_name").args.name] | unique | length' both.json)" 2
}
