#!/usr/bin/env bats
# What tracer.h's macros and functions promise: exact values, the rules of options, ids and names.

load header

setup_file() {
    build options.c
    build helper_library.c -shared -fPIC
    build thread_names.c "$BATS_FILE_TMPDIR/helper_library"
}
setup() { begin_recording_test; }
teardown() { end_recording_test; }

values_are_exact() {
    same "$(shown types | grep -v __float128)" <<'EVENTS'
i "bool" {"min":false,"max":true}
i "char" {"min":0,"max":65}
i "signed char" {"min":-128,"max":127}
i "unsigned char" {"min":0,"max":255}
i "short" {"min":-32768,"max":32767}
i "unsigned short" {"min":0,"max":65535}
i "int" {"min":-2147483648,"max":2147483647}
i "unsigned" {"min":0,"max":4294967295}
i "long" {"min":"-9223372036854775808","max":"9223372036854775807"}
i "unsigned long" {"min":0,"max":"18446744073709551615"}
i "long long" {"min":"-9223372036854775808","max":"9223372036854775807"}
i "unsigned long long" {"min":0,"max":"18446744073709551615"}
i "float" {"min":-3.4028234663852886e+38,"max":0.5}
i "double" {"min":-1.7976931348623157e+308,"max":5e-324}
i "long double" {"min":-0.25,"max":1e+300}
i "enum colour" {"min":-3,"max":7}
i "nan" {"v":"NaN"}
i "infinity" {"v":"Infinity"}
i "-infinity" {"v":"-Infinity"}
i "narrow fields" {"flag":true,"s1":-1,"u1":1,"s31":-1073741824,"u32":4294967295}
i "wide fields" {"s33":-4294967296,"u33":4294967295,"u63":"9223372036854775807","s64":"-9223372036854775808","u64":"18446744073709551615"}
i "atomic" {"count":"18446744073709551615","flag":true,"ratio":0.5,"pointer":"0x10"}
i "unaligned" {"v":"18446744073709551615"}
i "volatile" {"v":-2}
i "pointer" {"v":"0xffffffffffffffff"}
i "null pointer" {"v":"0x0"}
i "function pointer" {"v":"0x20"}
i "bytes" {"v":"0x30"}
i "literal" {"v":"café"}
i "empty" {"v":""}
i "null string" {"v":null}
i "char array" {"v":"array"}
i "temporary" {"v":"temporary"}
i "any bytes" {"v":"\"\\\n\t\u0001\u007f�."}
i "eight" {"a":1,"b":"2","c":3.5,"d":4,"e":"eight by","f":false,"g":-7,"h":"nine byte"}
i "untouched" {"v":"from a file"}
EVENTS
    [[ $(uname -m) != x86_64 ]] || has "$(shown types)" '"__float128" {"min":-0.25,"max":1.5}'
    same "$(events out.json 'select(.cat == "decay").args | .is == .address' | xargs)" "true true"
    same "$(shown counters)" <<'EVENTS'
C "signed" {"value":"-9223372036854775808"}
C "unsigned" {"value":4294967295}
C "floating" {"value":0.25}
C "named late" {"value":7}
EVENTS
}

long_strings_are_cut() {
    local fits cut
    fits=$(printf 'x%.0s' {1..1024})
    cut=${fits:2}…
    same "$(events out.json 'select(.cat == "lengths").args.v' | xargs)" "$fits $fits… $cut"
    same "$(events out.json 'select(.cat == "fullest") | .name, .args[]' | uniq -c | xargs)" "9 $cut"
}

# arguments_arrive DELIVERY COMPILER FLAG...
arguments_arrive() {
    compile "${@:2}" "$PROGRAMS/arguments.c" -o arguments
    launch --delivery "$1" -- ./arguments
    values_are_exact
    long_strings_are_cut
}

@test "every type of argument is exact, from gcc" {
    arguments_arrive direct gcc -std=c11 -O2
}

@test "the same from clang, under its sanitizers" {
    arguments_arrive batch clang -std=c17 -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
}

@test "the same from g++" {
    arguments_arrive batch g++ -std=c++14 -O0
}

@test "the same from clang++" {
    arguments_arrive direct clang++ -std=c++17 -O2
}

cpp_events_arrive() {
    compile "$@" "$PROGRAMS/language.cpp" -o language
    launch -- ./language
    same "$(shown cpp)" <<'EVENTS'
X "request" {"id":1,"ended":"in a destructor"}
X "template" {"v":1.5}
X "template" {"v":"text"}
i "pack" {"size":3}
i "strings" {"nul":"a\u0000b","empty":"","temporary":"tttttttttttttttttttt","utf8":"é","c_str":"cccccccccccccccccccc!"}
i "others" {"null":"0x0","enum":"18446744073709551615","atomic":"18446744073709551615","proxy":true,"constant":12,"wide":128512}
i "named by a temporary" {}
X "captured" {}
i "inner argument" {"a":1}
i "outer argument" {"v":2}
X "returned" {}
X "unwound" {}
i "caught" {}
EVENTS
    has "$(cat out.json)" "named by a string"
}

newer_cpp_events_arrive() {
    cpp_events_arrive "$@" -std=c++20
    same "$(shown 'cpp17|cpp20')" <<'EVENTS'
i "views" {"part":"this","none":""}
X "coroutine" {"name":"co!"}
i "resumed" {}
i "constexpr" {"n":1}
EVENTS
}

@test "C++11: templates, lambdas, temporaries, initialisers and exceptions" {
    cpp_events_arrive g++ -std=c++11 -O0 -fsanitize=address
    cpp_events_arrive clang++ -std=c++11 -O1
}

@test "C++20: views, coroutines and constexpr functions too" {
    newer_cpp_events_arrive g++ -O1
    newer_cpp_events_arrive clang++ -O0
}

@test "an untraced program evaluates no option, and nothing is active" {
    same "$(options </dev/null)" <<'OUTPUT'
ready
evaluated:
active: any 0, disk 0, net_io 0
errno kept
OUTPUT
}

@test "a traced one evaluates each option once, in order, and keeps errno" {
    trace --no-sched -l 7 --delivery batch -- options
    same "$(cat target.log)" <<'OUTPUT'
ready
evaluated: step first name out second third in value
active: any 1, disk 1, net_io 1
errno kept
OUTPUT
    same "$(shown 'disk|net_io')" <<'EVENTS'
X "name" {"first":1,"second":2,"third":3,"step":5}
i "net" {"step":5}
C "fine" {"value":6}
EVENTS
    same "$(count hot)" 3000
}

@test "what -e or -l leaves out is neither evaluated nor recorded" {
    launch -e '!Disk, !hot' -l 6 -- options
    has "$(cat target.log)" $'evaluated: in\nactive: any 1, disk 0, net_io 1\n'
    same "$(shown 'disk|net_io|hot')" 'i "net" {}'

    launch -e 'disk,NetIO' -l 1 -- options
    has "$(cat target.log)" $' second third\nactive: any 1, disk 1, net_io 1\n'
    same "$(shown 'disk|net_io|spans' | cut -d' ' -f2)" '"name"'
}

@test "an end finds its own begin, past a longjmp, and only once" {
    trace --no-sched -e spans -- options
    same "$(shown spans)" <<'EVENTS'
X "round a jump" {}
X "jumped out of" {"unfinished":true}
X "copied" {"by":"original"}
EVENTS
    has "$(cat target.log)" $'evaluated:\n'
}

@test "ids differ across threads, forks, modules and runs, and names give equal ones" {
    local way
    for way in -DTRACER_ENABLE -DTRACER_DISABLE -U__linux__; do
        compile gcc -O2 "$way" -shared -fPIC "$PROGRAMS/helper_library.c" -o library.so
        compile gcc -O2 "$way" "$PROGRAMS/ids.c" ./library.so -pthread -o ids
        ./ids | cat >>all
        # Programs of every release and platform must agree on these.
        same "$(./ids '' a ab ba | xargs)" "1 2156499446420381925 8903839001831370220 8923938311457125042"
    done
    same "$(sort -u all | grep -cvx 0)" 27000
}

threads_show_their_names() {
    same "$(jq -r '.traceEvents | (map(select(.name == "thread_name") |
            {key: "\(.tid)", value: .args.name}) | from_entries) as $shown |
        .[] | select(.cat == "names") | if $shown["\(.tid)"] == .name then "right"
        else "\(.name) shows as \($shown["\(.tid)"])" end' out.json | uniq -c | xargs)" "10 right"
}

@test "a thread shows its latest name, given before or after attaching, up to 63 bytes" {
    trace -- thread_names
    threads_show_their_names
}

@test "the names of thousands of dead threads make way for those of the living" {
    trace -- thread_names crowded
    threads_show_their_names
}
