#!/usr/bin/env bats
# Bash completion offers commands, options, values and the target's own categories.

load examples

setup_file() {
    example_program >"$BATS_FILE_TMPDIR/app.c"
    "${CC:-cc}" -I"$REPOSITORY/usdt" "$BATS_FILE_TMPDIR/app.c" -o "$BATS_FILE_TMPDIR/app"
}

setup() {
    begin_recording_test
    cp "$BATS_FILE_TMPDIR/app" .
}

teardown() { end_recording_test; }

# offers LINE: what Tab offers at the end of it. Like bash, this splits words at "=" too.
offers() {
    COMP_LINE=$1 bash -s "$REPOSITORY" 2>/dev/null <<'BASH' | LC_ALL=C sort | paste -sd' '
source /usr/share/bash-completion/bash_completion
source "$1/packaging/completion.bash"
read -ra COMP_WORDS <<<"${COMP_LINE//=/ = }"
[[ $COMP_LINE != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}
_tracer "${COMP_WORDS[0]}"
printf '%s\n' "${COMPREPLY[@]}"
BASH
}

@test "commands, and the options of each" {
    same "$(offers 'tracer ')" "check convert diff list report"
    same "$(offers 'tracer --de')" --delivery
    same "$(offers 'tracer report --t')" "--to --tree"
    same "$(offers 'tracer diff --fa')" --fail-above
    same "$(offers 'trace2json --t')" "--tensorboard --to"
}

@test "an option's values, and nothing where there is no telling" {
    same "$(offers 'tracer --delivery ')" "auto batch direct"
    same "$(offers 'trace2json --format=j')" "json json.gz"
    same "$(offers 'tracer report --by step,d')" step,device
    same "$(offers 'tracer -d ')" ""
}

@test "captures, where one is wanted" {
    touch app.trc
    same "$(offers 'trace2json a')" app.trc
    same "$(offers 'tracer report --tree a')" app.trc
}

@test "the categories of the process on the line" {
    start_app
    same "$(offers "tracer -p $pid -e ")" "ALL db http"
    same "$(offers "tracer --pid=$pid --events=h")" http
    same "$(offers "tracer -f -p $pid -e ALL,!d")" 'ALL,!db'
    same "$(offers "tracer -p $pid -e '!h")" '!http'
    has " $(offers "tracer -p 1,$pid") " " 1,$pid "
}
