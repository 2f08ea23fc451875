# Helpers for the suites that drive the real kernel. A test starts a target, which says "ready" and
# then takes a step for each line of its input (tests/programs/stage.h), and starts a tracer on it.

# shellcheck source=tests/reading.bash
source "$(dirname "${BASH_SOURCE[0]}")/reading.bash"

PROGRAMS=$REPOSITORY/tests/programs
STRICT=(-Wall -Wextra -Wshadow -Werror)

need_root() {
    ((EUID == 0)) || skip "recording needs root: run sudo make test"
}

# For setup().
begin_recording_test() {
    need_root
    enter_test_directory
    PATH=$BATS_FILE_TMPDIR:$PATH
    started=()
}

# For teardown(): ends what the test started, and shows what it said.
end_recording_test() {
    local pid log
    for pid in "${started[@]}"; do
        # Only a child of this shell, since one that was waited for may have lost its id to another.
        [[ $(ps -o ppid= -p "$pid") -eq $BASHPID ]] && kill -KILL "$pid"
        wait "$pid" || true
    done 2>/dev/null
    for log in *.log; do
        [[ ! -s $log ]] || tail -v -n 20 "$log"
    done
}

# build SOURCE [FLAG...]: makes a program of tests/programs, on the PATH of this file's tests.
build() {
    local compiler=${CC:-cc}
    [[ $1 == *.cpp ]] && compiler=${CXX:-c++}
    "$compiler" -O2 -D_GNU_SOURCE "${STRICT[@]}" -I"$REPOSITORY/usdt" "$PROGRAMS/$1" \
        -o "$BATS_FILE_TMPDIR/$(basename "${1%.*}")" -pthread "${@:2}"
}

# eventually COMMAND...: retries it for up to 30 seconds.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || {
            echo "gave up waiting for: $*"
            return 1
        }
        sleep 0.01
    done
}

# wait_for FILE PATTERN
wait_for() {
    eventually grep -qsE -- "$2" "$1"
}

# start_target COMMAND...: sets $target. Its output goes to target.log.
start_target() {
    rm -f target.in target.log
    mkfifo target.in
    "$@" <target.in >target.log 2>&1 3>&- &
    target=$!
    started+=("$target")
    exec 7>target.in
    wait_for target.log '^ready'
}

# step [PATTERN]: lets the target take its next step, and waits for it to say PATTERN.
step() {
    echo >&7
    (($# == 0)) || wait_for target.log "$1"
}

# Lets the target take all its remaining steps, and fails if it does.
finish_target() {
    exec 7>&-
    wait "$target"
}

# start_tracer OPTION...: sets $tracer once it is recording. Its messages go to tracer.log.
start_tracer() {
    rm -f tracer.log
    tracer "$@" 2>tracer.log 3>&- 7>&- &
    tracer=$!
    started+=("$tracer")
    wait_for tracer.log '^tracer: recording'
}

stop_tracer() {
    kill -INT "$tracer"
    wait "$tracer"
}

# is_asleep_in PID PATTERN: it has left the CPU, in a kernel function of that name.
is_asleep_in() {
    grep -qE "$2" "/proc/$1/wchan"
}

anonymous_kib() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"
}

times_slept() {
    awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$1/status"
}

# has_grown NUMBER COMMAND...: it prints a larger one.
has_grown() {
    (($("${@:2}") > $1))
}

# Returns once the tracer has woken, done all that was due, and gone back to sleep.
let_tracer_work() {
    eventually is_asleep_in "$tracer" poll
    eventually has_grown "$(times_slept "$tracer")" times_slept "$tracer"
    eventually is_asleep_in "$tracer" poll
}

# Four times a second the tracer collects what is staged, writes the file and renews its links.
let_tracer_tick() {
    sleep 0.25
    let_tracer_work
}

# convert [CAPTURE...]: leaves out.json.
convert() {
    trace2json "${@:-out.trc}" -o out.json 2>convert.log
}

# Lets the target run to its end, and the tracer with it, and leaves out.json.
finish_recording() {
    finish_target
    wait "$tracer"
    convert out.trc
}

# trace [OPTION...] -- COMMAND...: attaches, lets the target run to its end, and leaves out.json.
trace() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    start_target "${@:2}"
    start_tracer -p "$target" -o out.trc "${options[@]}"
    finish_recording
}

# count NAME [TRACE.json]: how many events have that name.
count() {
    jq --arg name "$1" '[.traceEvents[] | select(.ph != "M" and .name == $name)] | length' \
        "${2:-out.json}"
}

# is_written NAME [COUNT]: the capture, which may still be growing, has that many such events.
is_written() {
    trace2json out.trc -o so-far.json 2>/dev/null && (($(count "$1" so-far.json) >= ${2:-1}))
}

# said LABEL [LOG]: what the target said after that label.
said() {
    sed -n "s/^$1 //p" "${2:-target.log}"
}

# summary WORD: the number before "events", "direct", "batched" or "lost" in the tracer's summary.
summary() {
    grep 'events recorded' tracer.log | grep -oE "[0-9]+ $1" | cut -d' ' -f1
}

# start_bpftrace PROGRAM: on the target. It ends with it, and prints its maps to bpftrace.log. A
# signal would not do: bpftrace misses one that comes between two of its polls.
start_bpftrace() {
    bpftrace -p "$target" -e "BEGIN { printf(\"attached\\n\") } $1" >bpftrace.log 2>&1 3>&- 7>&- &
    bpftrace=$!
    started+=("$bpftrace")
    wait_for bpftrace.log '^attached'
}
