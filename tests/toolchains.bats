#!/usr/bin/env bats
# One program gives one trace from every compiler and linker, and the header compiles cleanly, or
# refuses clearly, wherever it is used.

load header

setup() { enter_test_directory; }
teardown() { end_recording_test; }

SOURCES=("$PROGRAMS/portable.c" "$PROGRAMS/portable_other.c")
PRUNE=(-ffunction-sections -fdata-sections '-Wl,--gc-sections')
FOLD=("${PRUNE[@]}" '-Wl,--icf=all')

# Both ways, since they arm a module at different times: before it is mapped, and after.
traces_right() {
    begin_recording_test
    launch -- ./portable
    portable_trace_is_right
    same "$(shown early)" 'i "constructor" {}'
    trace --no-sched --delivery batch -- ./portable
    portable_trace_is_right
}

# whole COMPILER FLAG...
whole() {
    compile "$@" "${SOURCES[@]}" -o portable
    traces_right
}

# with_part PART COMPILER FLAG...: the second file is in PART already.
with_part() {
    compile "${@:2}" "${SOURCES[0]}" -x none "$1" -o portable
    traces_right
}

@test "gcc, C11, -O0, not PIE, Intel syntax" {
    whole gcc -std=c11 -O0 -fno-pie -no-pie -masm=intel
}

@test "gcc, C2x, -O3, static PIE, stripped, bfd collecting sections" {
    whole gcc -std=c2x -O3 -static-pie -s -fcf-protection "${PRUNE[@]}"
}

@test "gcc, -Os, static, gold folding code" {
    whole gcc -Os -static -fuse-ld=gold "${FOLD[@]}"
}

@test "g++, LTO, an archive, mold folding code" {
    compile g++ -O2 -flto -c "${SOURCES[1]}" -o other.o
    gcc-ar rcs other.a other.o
    with_part other.a g++ -O2 -flto -fuse-ld=mold "${FOLD[@]}"
}

@test "clang, thin LTO, lld folding code" {
    whole clang -std=c17 -O2 -flto=thin -fuse-ld=lld "${FOLD[@]}"
    # However many files there are, a module takes one word of the scarce static TLS.
    same "$(readelf -lW portable | awk '$1 == "TLS" { print $6 }')" 0x000008
}

@test "clang, full LTO, lld, beside an object from gcc" {
    compile gcc -O2 -c "${SOURCES[1]}" -o other.o
    with_part other.o clang -O1 -flto -fuse-ld=lld
}

@test "g++ and clang++ in one program, whichever copy of the header's functions is kept" {
    compile clang++ -O2 -c "${SOURCES[1]}" -o other.o
    with_part other.o g++ -O2
    compile g++ -O2 -c "${SOURCES[1]}" -o other.o
    with_part other.o clang++ -O2
}

@test "clang++, thin LTO, gold" {
    whole clang++ -std=c++20 -O2 -flto=thin -fuse-ld=gold
}

@test "clang++, a stripped library that hides and binds its symbols, GNU as" {
    echo '{ global: extern "C++" { other_file*; keeps_*; *_twin*; }; local: *; };' >exports
    compile clang++ -O2 -shared -fPIC -s -fvisibility=hidden -fuse-ld=lld \
        -Wl,-Bsymbolic,--version-script=exports "${SOURCES[1]}" -o other.so
    with_part ./other.so clang++ -O2 -fno-integrated-as
}

@test "gcc, ASan and UBSan" {
    whole gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
}

@test "clang++, TSan" {
    whole clang++ -O1 -fsanitize=thread
}

@test "clang, MSan" {
    whole clang -O1 -fsanitize=memory
}

@test "-DTRACER_DISABLE, or another platform, leaves no probe and evaluates no option" {
    compile gcc -DTRACER_DISABLE "$PROGRAMS/options.c" -o disabled
    compile clang++ -U__linux__ "$PROGRAMS/options.c" -o elsewhere
    for program in disabled elsewhere; do
        has "$(./$program </dev/null)" $'evaluated:\nactive: any 0, disk 0, net_io 0\n'
        run -1 grep -E 'tracer|stapsdt' <(readelf -SW $program)
    done
}

@test "it is clean under far stricter warnings, on or off" {
    local both=(-O1 -S -o /dev/null -Wpedantic -Wconversion -Wsign-conversion -Wcast-qual -Wundef
        -Wvla -Wfloat-equal -Wmissing-declarations "$PROGRAMS/every_macro.c")
    local c=(-std=c11 -Wdeclaration-after-statement -Wbad-function-cast -Wstrict-prototypes)
    local cpp=(-std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant)
    for way in -DTRACER_ENABLE -DTRACER_DISABLE; do
        compile gcc "${c[@]}" "${both[@]}" $way
        compile clang "${c[@]}" "${both[@]}" $way
        compile g++ "${cpp[@]}" "${both[@]}" $way -Wuseless-cast
        compile clang++ "${cpp[@]}" "${both[@]}" $way
    done
}

@test "it is clean even when compilers are not told to overlook it" {
    for compiler in gcc clang g++ clang++; do
        compile $compiler -DTRACER_LINT_HEADER_ -O1 -S -o /dev/null "$PROGRAMS/every_macro.c"
    done
}

# refuses 'COMPILER...' STATEMENT MESSAGE: the first error, or the line that it shows, says so.
refuses() {
    local compiler
    printf '#include <tracer.h>\nstruct pair { int a, b; } pair;\nvoid f(int n, char *s) {\n%s;\n}' \
        "$2" >wrong.c
    for compiler in $1; do
        compile "$compiler" -Wno-unused-parameter -fsyntax-only wrong.c 2>errors && return 1
        has "$(grep -m 1 -A 2 error: errors)" "$3"
    done
}

@test "misuse gets a first error that says what is wrong" {
    local all="gcc clang g++ clang++" nine
    nine=$(printf ', TRACER_ARG("k%d", n)' {1..9})
    refuses "$all" 'TRACER_INSTANT(c, s)' "expected string"
    refuses "$all" 'TRACER_INSTANT(c, "x", "key", n)' "only options, such as TRACER_ARG"
    refuses "$all" 'TRACER_INSTANT(c, "x", TRACER_ARG("k", pair))' "TRACER_ARG takes a number"
    refuses "$all" 'TRACER_COUNTER(c, "x", s)' "TRACER_COUNTER takes an integer"
    refuses "$all" 'TRACER_INSTANT("c", "x")' "a category is an identifier"
    refuses "gcc clang++" "TRACER_INSTANT(c, \"x\" $nine)" "at most 8 TRACER_ARGs"
    refuses "clang g++" 'TRACER_INSTANT(c, "x", TRACER_LEVEL(10))' "a constant from 1 to 9"
    refuses "gcc g++" 'TRACER_INSTANT(c, "x", TRACER_STEP(1), TRACER_STEP(2))' "may be repeated"
    refuses "gcc g++" 'TRACER_INSTANT(c, "x", TRACER_ARG("k", (__int128)n))' "at most 64 bits"
}

@test "a C scope that could not last to the end of its block is refused" {
    refuses "gcc clang" 'if (n) TRACER_SCOPE(c, "x")' scope_needs_braces
    refuses "gcc clang" 'goto out; TRACER_SCOPE(c, "x"); out:' jump
}

# for_arm64 COMPILER FLAG...: it runs, and has the same sites and probes as a native build.
for_arm64() {
    mkdir -p include/sys # <sys/sdt.h> serves every machine, but lies among this one's headers
    cp "/usr/include/$(gcc -dumpmachine)"/sys/sdt*.h include/sys
    compile "$@" -shared -fPIC "${SOURCES[1]}" -o other.so
    compile "$@" -isystem include "${SOURCES[0]}" -x none ./other.so -o portable
    same "$(qemu-aarch64 -L /usr/aarch64-linux-gnu ./portable </dev/null)" ready
    same "$(tracer list -c other.so | xargs)" "app dead header other twins"
    [[ $(tracer list portable) =~ app\ +masked\ +5\ +instant\ +[^\ ]*portable.c:[0-9]+ ]]
    [[ $(readelf -n other.so | grep -A 2 -m 1 'Name: header_begin4') =~ Arguments:\ 8@x[0-9]+\ -8@x ]]
}

@test "arm64, from gcc" {
    for_arm64 aarch64-linux-gnu-gcc -O2 -mbranch-protection=standard
    for_arm64 aarch64-linux-gnu-g++ -O0
}

@test "arm64, from clang" {
    for_arm64 clang --target=aarch64-linux-gnu -O0
    for_arm64 clang++ --target=aarch64-linux-gnu -O2 -fuse-ld=lld
}
