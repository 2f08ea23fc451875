#!/usr/bin/env bats
# tracer list, and what reading a module does with one that is damaged.

load header

setup_file() {
    cd "$PROGRAMS" || return
    compile gcc -O2 -shared -fPIC portable_other.c -o "$BATS_FILE_TMPDIR/other.so"
    compile gcc -O2 -Wl,-rpath,. portable.c -L"$BATS_FILE_TMPDIR" -l:other.so \
        -o "$BATS_FILE_TMPDIR/portable"
}
setup() {
    enter_test_directory
    cp "$BATS_FILE_TMPDIR"/{portable,other.so} .
}
teardown() { end_recording_test; }

# section FILE NAME: its offset in the file, and its size.
section() {
    objdump -h "$1" | awk -v name="$2" '$2 == name { print "0x" $6, "0x" $3 }'
}

# overwrite FILE SECTION OFFSET BYTES
overwrite() {
    local start
    read -r start _ < <(section "$1" "$2")
    printf '%b' "$4" | dd of="$1" bs=1 seek=$((start + $3)) conv=notrunc status=none
}

# entry_of FILE KIND: where the first entry of that enum tracer_kind is, in the table.
entry_of() {
    local start size
    read -r start size < <(section "$1" .tracer_sites)
    od -An -v -tu1 -w32 -j $((start)) -N $((size)) "$1" |
        awk -v kind="$2" '$2 == kind { print (NR - 1) * 32; exit }'
}

INSTANT=4 WORD=7

@test "a stripped file's sites are listed once each, by category and place" {
    strip other.so
    same "$(tracer list other.so | sed -E 's/(\.\/)?(portable[a-z_]*\.[ch]):[0-9]+$/\2/')" <<'TABLE'
CATEGORY  NAME           LEVEL  KIND     WHERE
app       counter        2      counter  portable_other.c
dead      never called   4      scope    portable_other.c
header    inline         4      scope    portable.h
header    inline span    4      begin    portable.h
header    static inline  4      instant  portable.h
other     other file     4      scope    portable_other.c
other     registers      4      scope    portable_other.c
twins     first twin     4      scope    portable_other.c
twins     second twin    4      scope    portable_other.c
TABLE
    has "$(tracer list other.so | grep 'first twin')" \
        ":$(grep -n '"first twin"' "$PROGRAMS/portable_other.c" | cut -d: -f1)"
}

@test "a process's list has its libraries' sites and other probes, and no control character" {
    start_target ./portable
    run -0 tracer list -p "$target"
    has "$output" "first twin"
    has "$output" '#;\x0a'
    [[ ${lines[-1]} =~ ^neighbour\ +probe\ +-\ +usdt\ +$PWD/portable$ ]]
    same "$(tracer list -c -p "$target" | xargs)" \
        "a_macro app dead données early header int other twins"
}

# fails STATUS MESSAGE ARGUMENT...: it lists nothing, and leaves its messages in `said`.
fails() {
    local code=0
    tracer list "${@:3}" >listed 2>said || code=$?
    same "$code $(cat listed)" "$1 "
    has "$(cat said)" "$2"
}

@test "what cannot be listed gets a reason" {
    mkfifo pipe
    head -c 3000 portable >truncated
    fails 1 "cannot read missing: No such file" missing
    fails 1 "cannot read .: Is a directory" .
    fails 1 "tracer list -p 1234" 1234
    fails 1 "pipe is no 64-bit ELF" pipe
    fails 1 "is no 64-bit ELF" "$PROGRAMS/portable.c"
    fails 1 "truncated is a malformed ELF file" truncated
    fails 1 "no probes found in $(type -P true)" "$(type -P true)"
    fails 1 "no such process" -p 4194305
    fails 2 "name a FILE, or -p PID"
    fails 2 "name one FILE" portable other.so
}

@test "an unknown ABI version is named, and costs only that module" {
    overwrite other.so .note.tracer 8 '\x63'
    fails 1 "other.so is left out: its tracer.h has ABI version 99" other.so
    same "$(wc -l <said)" 1

    begin_recording_test
    trace -- ./portable
    has "$(cat tracer.log)" "ABI version 99"
    same "$(count main) $(count 'first twin')" "1 0"
}

@test "a site whose name points nowhere costs only that site" {
    overwrite other.so .tracer_sites $(($(entry_of other.so $INSTANT) + 20)) '\xff\xff\xff\x7f'
    run -0 tracer list other.so
    has "$output" "other.so has 1 malformed"
    has "$output" "second twin"
}

@test "a word that points outside the semaphores is not raised, and the rest is recorded" {
    begin_recording_test
    overwrite other.so .tracer_sites $(($(entry_of other.so $WORD) + 8)) '\0\0\0\0'
    trace -- ./portable
    has "$(cat tracer.log)" "other.so has 1 malformed"
    same "$(count main) $(count 'first twin')" "1 1"
}

@test "broken SDT notes cost no site" {
    overwrite portable .note.stapsdt 4 '\xff\xff\xff\x7f'
    run -0 tracer list portable
    has "$output" "portable has 1 malformed"
    has "$output" "on the same line"
}

@test "no damage to the headers, notes or table crashes it" {
    local places=() name
    for name in .tracer_sites .note.stapsdt .note.tracer; do
        places+=("$(section other.so $name)")
    done
    python3 - "0 600" "$(($(stat -c %s other.so) - 2000)) 2000" "${places[@]}" <<'PYTHON'
import random, subprocess, sys
random.seed(1)
whole = open("other.so", "rb").read()
for place in sys.argv[1:] * 20:
    start, size = (int(number, 0) for number in place.split())
    damaged = bytearray(whole)
    for _ in range(8):
        damaged[start + random.randrange(size)] = random.choice([0, 1, 127, 128, 255])
    with open("damaged", "wb") as file:
        file.write(damaged)
    listed = subprocess.run(["tracer", "list", "damaged"], capture_output=True, timeout=60)
    assert listed.returncode == 0 or listed.returncode == 1 and listed.stderr, listed
PYTHON
}

@test "a sparse file's vast tables are refused without being read" {
    python3 - <<'PYTHON'
import struct
whole = open("other.so", "rb").read()
table, = struct.unpack_from("<Q", whole, 40)
names, = struct.unpack_from("<H", whole, 62)
SIZE_FIELD = 32
for name, changes in (("names", [("<Q", table + 64 * names + SIZE_FIELD, 600 << 20)]),
                      ("sections", [("<H", 60, 0), ("<Q", table + SIZE_FIELD, 2 << 20)])):
    damaged = bytearray(whole)
    for layout, offset, value in changes:
        struct.pack_into(layout, damaged, offset, value)
    with open(name, "wb") as file:
        file.write(damaged)
        file.truncate(1 << 30)
PYTHON
    for name in names sections; do
        fails 1 "$name is a malformed ELF file" "$name"
    done
}

@test "5,000 sites in 500 categories are all listed and recorded" {
    begin_recording_test
    {
        echo '#include <tracer.h>'
        for category in {1..5}; do
            echo "__attribute__((constructor)) static void fire_$category(void) {"
            printf "TRACER_INSTANT(UNIT_$category, \"%d\");\n" {1..10}
            echo '}'
        done
    } >unit.c
    compile gcc -O1 -S unit.c
    # Assembling is much quicker than compiling.
    for unit in {1..100}; do
        sed "s/UNIT/u$unit/g" unit.s | as -o "$unit.o"
    done
    gcc ./*.o -x c - -o many <<<'int main(void) { return 0; }'
    same "$(tracer list many | wc -l) $(tracer list -c many | wc -l)" "5001 500"
    launch -- ./many
    same "$(summary events)" 5000
}
