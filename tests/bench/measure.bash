# What the benchmark's sections share: running a program under each tracer, and judging figures.

REPOSITORY=$(cd "$BENCH/../.." && pwd)
PATH=$REPOSITORY:$PATH
ROUNDS=${ROUNDS:-5}
met=0
missed=0
unset SUDO_UID SUDO_GID

WORK=$(mktemp -d -p /var/tmp)
cd "$WORK" || exit
clean_up() {
    # shellcheck disable=SC2046 # a word a job
    kill $(jobs -p) 2>/dev/null || true
    wait
    rm -rf "$WORK"
}
trap clean_up EXIT

# compile NAME SOURCE [FLAG...]
compile() {
    local compiler=${CC:-gcc}
    [[ $2 == *.cpp ]] && compiler=${CXX:-g++}
    [[ -x $1 ]] || "$compiler" -O2 -D_GNU_SOURCE -I"$REPOSITORY/usdt" -I"$BENCH" "$BENCH/$2" -o "$1" -pthread "${@:3}"
}

calculate() {
    awk "BEGIN { printf \"%.4g\", $1 }"
}

# show MEASURE OURS PEER RESULT [NOTE]
show() {
    printf '%-58s %12s %12s %8s  %s\n' "$1" "$2" "$3" "$4" "${5-}"
}

# judge MEASURE OURS PEER EXPRESSION TARGET, as in: judge size "4 B" - 4 '<= 8'
judge() {
    local result verdict=met
    result=$(calculate "$4")
    if awk "BEGIN { exit !($result $5) }"; then
        met=$((met + 1))
    else
        verdict=MISSED
        missed=$((missed + 1))
    fi
    show "$1" "$2" "$3" "$result" "$5: $verdict"
}

# compare NAME COMMAND [NAME COMMAND...]: runs the commands in turns, $ROUNDS times, so that all see
# the same machine. Each prints a number last; $NAME becomes the median.
compare() {
    local i round
    rm -f ./*.figures
    for ((round = 0; round < ROUNDS; round++)); do
        for ((i = 1; i < $#; i += 2)); do
            local name=${*:i:1}
            eval "${*:i+1:1}" >output.txt
            tail -1 output.txt >>"$name.figures"
        done
    done
    for name in *.figures; do
        printf -v "${name%.*}" %s "$(sort -g "$name" | sed -n "$(((ROUNDS + 1) / 2))p")"
    done
}

# percent_over NAME BASE: after compare, the median over the rounds of how far one is over the other.
percent_over() {
    paste "$1.figures" "$2.figures" | awk '{ print 100 * ($1 / $2 - 1) }' | sort -g |
        awk '{ all[NR] = $1 } END { printf "%.2f", all[int((NR + 1) / 2)] }'
}

# seconds COMMAND...: how long it takes.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>command.log </dev/null
    calculate "$EPOCHREALTIME - $start"
    echo
}

# peak_mib COMMAND...
peak_mib() {
    /usr/bin/time -f %M -o peak.txt "$@" >/dev/null 2>command.log </dev/null
    calculate "$(<peak.txt) / 1024"
}

await() {
    local deadline=$((SECONDS + 60))
    until grep -qs -- "$2" "$1"; do
        ((SECONDS < deadline)) || {
            echo "no '$2' in $1: $(cat "$1")" >&2
            return 1
        }
        sleep 0.005
    done
}

# hold COMMAND...: starts a program that says "ready" and waits for its input; sets $target.
hold() {
    rm -f target.in target.log
    mkfifo target.in
    "$@" <target.in >target.log &
    target=$!
    exec 7>target.in
    await target.log ready
}

# Lets it run, and prints its result.
release() {
    exec 7>&-
    wait "$target"
    tail -1 target.log
}

# attach OPTION...: sets $tracer once it is recording.
attach() {
    rm -f tracer.log out*.trc
    tracer -o out.trc "$@" 2>tracer.log 7>&- &
    tracer=$!
    await tracer.log 'tracer: recording'
}

# traced [OPTION...] -- COMMAND...: leaves out.trc, and adds the events lost to lost.txt.
traced() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    hold "${@:2}"
    attach -p "$target" "${options[@]}"
    release
    wait "$tracer"
    summary lost >>lost.txt
}

# summary WORD: the number before that word in the tracer's summary.
summary() {
    grep 'events recorded' tracer.log | grep -oE "[0-9]+ $1" | cut -d' ' -f1
}

# The most that a run has lost since this was last called.
most_lost() {
    sort -n "${1:-lost.txt}" | tail -1
    rm -f "${1:-lost.txt}"
}

# under_lttng COMMAND...: with as much buffer as our ring has. Adds its losses to lttng-lost.txt.
under_lttng() {
    if [[ -z ${sessiond-} ]]; then
        lttng-sessiond --no-kernel >/dev/null 2>&1 7>&- &
        sessiond=$!
        until lttng --no-sessiond list >/dev/null 2>&1; do sleep 0.05; done
    fi
    {
        lttng --no-sessiond create bench --output "$WORK/lttng"
        lttng enable-channel --userspace --subbuf-size 4M --num-subbuf 8 events
        lttng enable-event --userspace --channel events 'bench:*'
        lttng start
    } >/dev/null
    "$@" </dev/null
    lttng stop >/dev/null 2>&1
    lttng list bench | awk '/Discarded events/ { print $3 }' >>lttng-lost.txt
    lttng destroy >/dev/null 2>&1
    rm -rf lttng
}

under_uftrace() {
    rm -rf uftrace.data
    uftrace record --no-libcall --no-event "$@" </dev/null
}

compile_regions() {
    compile region region.c
    compile region-lttng region.c -DWITH_LTTNG -llttng-ust
    compile region-uftrace region.c -DWITH_UFTRACE -pg
}

# compile_sites COUNT: makes ./sites-COUNT, which fires each once; they are of 2,000 categories.
compile_sites() {
    local i
    {
        printf '#include <tracer.h>\n#include "../programs/stage.h"\n'
        for ((i = 0; i < $1; i++)); do
            echo "static void site$i(void) { TRACER_INSTANT(category$((i % 2000)), \"site $i\"); }"
        done
        echo 'int main(void) { say_and_wait("ready");'
        for ((i = 0; i < $1; i++)); do echo "site$i();"; done
        echo '}'
    } >sites.c
    [[ -x sites-$1 ]] || gcc -I"$REPOSITORY/usdt" -I"$BENCH" sites.c -o "sites-$1"
}
