# Helpers for the suites of tracer.h.

# shellcheck source=tests/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

# compile COMPILER ARGUMENT...: strictly, with the header on the path. A C++ compiler takes C files
# for C++, but what comes after "-x none" for what it is.
compile() {
    local language=()
    [[ $1 == *++ ]] && language=(-x c++)
    "$1" -D_GNU_SOURCE "${STRICT[@]}" -I"$REPOSITORY/usdt" "${language[@]}" "${@:2}"
}

# launch [OPTION...] -- COMMAND...: records it from start to end, and leaves out.json.
launch() {
    tracer --no-sched -o out.json "$@" </dev/null >target.log 2>tracer.log
}

# shown CATEGORIES: a line for each event whose category matches that regular expression.
shown() {
    jq -r --arg wanted "^($1)$" '.traceEvents[] | select(.cat // "" | test($wanted)) |
        "\(.ph) \(.name | @json) \(.args // {} | @json)"' out.json
}

# What tests/programs/portable.c does after it is ready, however it was built.
portable_trace_is_right() {
    same "$(shown 'app|int|a_macro|données|header|other|twins|dead')" <<'EVENTS'
X "main" {}
X "on the same line" {}
i "case" {}
C "else" {"value":0}
X "case with braces" {}
X "label" {}
X "default" {}
i "in default" {}
i "if" {}
i "keyword" {}
i "macro" {}
i "not ASCII" {}
i "\"%0{a|b}\\ $x #;\n" {"%d \"{|}\"\\":1,"0":2}
X "const span" {}
X "first of two" {}
X "second of two" {}
i "static inline" {"file":"first"}
X "inline" {"n":1}
X "inline span" {"doubled":2}
X "other file" {}
i "static inline" {"file":"second"}
X "inline" {"n":2,"annotation":"annotated"}
X "inline span" {"doubled":4,"annotation":"annotated"}
C "counter" {"value":2}
X "first twin" {}
X "second twin" {}
X "registers" {"c":3}
EVENTS
}
