# Helpers for running the examples in the README and the man pages as a reader would.

# shellcheck source=tests/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

# blocks FILE [LANGUAGE]: the lines of its fenced blocks in that language.
blocks() {
    awk -v fence='```'"${2-}" '/^```/ { wanted = !inside && $0 == fence; inside = !inside; next }
                                wanted' "$1"
}

# The program in tracer(3), which is its first block.
example_program() {
    blocks "$REPOSITORY/man/tracer.3.scd" | sed '/^cc /,$d'
}

# Starts ./app, and sets $pid.
start_app() {
    ./app 3>&- &
    pid=$!
    started+=("$pid")
    eventually test "/proc/$pid/exe" -ef app
}

# We are root already. A recording that would go on until Ctrl-C gets one.
sudo() {
    if [[ $1 == *tracer && $2 == -* && $* != *' -d '* && $* != *' -- '* ]]; then
        start_tracer "${@:2}"
        stop_tracer
    else
        "$@"
    fi
}

# follow COMMANDS: runs them; there must be some, and all must succeed.
follow() {
    local line
    [[ $1 ]]
    set -o pipefail
    while read -r -u 8 line; do
        echo "$ $line"
        eval "$line"
        [[ $line == *'&' ]] || continue
        started+=("$!")
        eventually test ! "/proc/$!/exe" -ef "$BASH"
    done 8<<<"${1//$'\\\n'/}"
}
