# Bash completion for tracer and trace2json. Options come from their --help, and categories from
# the process, program or command that the line names.
# shellcheck shell=bash disable=SC2154 # _init_completion sets cur, prev, words, cword and split.

# _tracer_offer PREFIX: offers those lines of stdin that complete $cur after PREFIX. They may come
# from another's program, so they are never given to compgen, which would expand them.
_tracer_offer() {
    local line
    while IFS= read -r line; do
        [[ $line =~ ^[[:alnum:]_.:-]+$ && $1$line == "$cur"* ]] && COMPREPLY+=("$1$line")
    done
}

_tracer_choices() {
    _tracer_offer '' < <(printf '%s\n' "$@")
}

# The same, for the last of a list such as 'io,!net. Bash keeps an opening quote in place.
_tracer_offer_in_list() {
    local cur=${cur#[\'\"]}
    _tracer_offer "${cur%"${cur##*[,!]}"}"
}

_tracer_categories() {
    local i pid pids
    echo ALL
    for ((i = 1; i < ${#words[@]} - 1; i++)); do
        case ${words[i]} in
        -p | -fp | --pid) pids+=" ${words[i + 1]}" ;;
        --pid=* | -p*) pids+=" ${words[i]}" ;;
        --)
            "$program" list --categories -- "$(type -P -- "${words[i + 1]}")"
            break
            ;;
        esac
    done
    for pid in ${pids//[^0-9]/ }; do
        "$program" list --categories -p "$pid"
    done
} 2>/dev/null

_tracer_takes_value() {
    [[ $prev == -fp || $help == *" $prev="* || $help == *" $prev, --"+([a-z-])=* ]]
}

_tracer_value() {
    case $prev in
    -e | --events) _tracer_offer_in_list < <(_tracer_categories | sort -u) ;;
    -p | -fp | --pid) _tracer_offer_in_list < <(cd /proc && compgen -G '[0-9]*') ;;
    --by) _tracer_offer_in_list < <(printf '%s\n' name category process thread device step) ;;
    -l | --level) _tracer_choices {1..9} ;;
    --delivery) _tracer_choices auto direct batch ;;
    --attach) _tracer_choices auto breakpoint perf ;;
    --usdt) _tracer_choices postgresql python ;;
    --format) _tracer_choices json json.gz pftrace xplane csv folded ;;
    -o | --output) _filedir ;;
    --logdir | --tensorboard) _filedir -d ;;
    esac
}

_tracer() {
    # shellcheck disable=SC2034 # Local, or _init_completion would leave `split` in the shell.
    local cur prev words cword split
    _init_completion -s || return

    local program=${1/#\~\//$HOME/} commands=(list check convert report diff) subcommand=() help i
    [[ $1 == *tracer && $cword -gt 1 && " ${commands[*]} " == *" ${words[1]} "* ]] &&
        subcommand=("${words[1]}")

    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- && $1 == *tracer && -z ${subcommand[*]} ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    help=$("$program" "${subcommand[@]}" --help 2>/dev/null | grep -E '^ {2,6}-')
    if _tracer_takes_value; then
        _tracer_value
    elif [[ $cur == -* ]]; then
        _tracer_offer '' < <(grep -oE '^ +(-., )?--[a-z-]+' <<<"$help" | sed 's/.* //')
    elif [[ ${subcommand[*]} == list ]]; then
        _filedir
    elif [[ $1 != *tracer || ${subcommand[*]} =~ convert|report|diff ]]; then
        _filedir trc
    elif ((cword == 1)); then
        _tracer_choices "${commands[@]}"
    fi
}

complete -F _tracer tracer trace2json
