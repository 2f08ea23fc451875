#!/usr/bin/env bats
# The man pages say all that --help and the header do, and their examples work.

load examples

setup_file() {
    make -s -C "$REPOSITORY" --assume-old=all install PREFIX="$BATS_FILE_TMPDIR"
}

setup() {
    begin_recording_test
    PATH=$BATS_FILE_TMPDIR/bin:$PATH
    export PKG_CONFIG_PATH=$BATS_FILE_TMPDIR/lib/pkgconfig
}

teardown() { end_recording_test; }

# describes PAGE: the page sets each word of stdin in bold.
describes() {
    local word words=0
    while read -r word; do
        grep -qF -- "*$word*" "$REPOSITORY/man/$1.scd" || {
            echo "man/$1.scd does not describe $word"
            return 1
        }
        words=$((words + 1))
    done
    ((words > 0))
}

options_of() {
    "$@" --help | grep -oE '^ {2,6}(-., )?--[a-z-]+' | grep -oE -- '-[^ ,]+'
}

@test "each option in --help is in the man page" {
    for command in '' list check report diff; do
        options_of tracer $command | describes tracer.1
    done
    options_of trace2json | describes trace2json.1
}

@test "-h is --help" {
    for command in '' list check convert report diff; do
        same "$(tracer $command -h)" "$(tracer $command --help)"
    done
}

@test "each public macro is in tracer(3)" {
    sed -n 's/^#define \(\w*[^_]\)(.*/\1/p' "$REPOSITORY/usdt/tracer.h" | describes tracer.3
}

@test "the examples of all three pages run, in the order that they build on each other" {
    example_program >app.c
    follow "$(blocks "$REPOSITORY/man/tracer.3.scd" | sed -n '/^cc /,$p')"
    same "$(count request app.json) $(count query app.json) $(count served app.json)" "100 100 100"

    # Only a private copy of a system program is ever probed.
    cp /usr/bin/python3.11 "$BATS_FILE_TMPDIR/bin"
    start_app
    follow "$(blocks "$REPOSITORY/man/tracer.1.scd")"
    (($(events python.json 'select(.cat == "python")' | wc -l) > 0))

    follow "$(blocks "$REPOSITORY/man/trace2json.1.scd")"
    same "$(count request both.json)" 200
}
