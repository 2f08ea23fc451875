# Helpers for the suites about processes, whose target is tests/programs/puppet.c.

# shellcheck source=tests/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

# build_as NAME SOURCE [FLAG...]
build_as() {
    build "$2" -O1 "${@:3}" -o "$BATS_FILE_TMPDIR/$1"
}

# For setup_file(): makes puppet, and the plug-ins $FIRST and $OTHER.
build_puppet() {
    build_as first.so puppet_plugin.c -shared -fPIC -DNAME='"first"'
    build_as other.so puppet_plugin.c -shared -fPIC -DNAME='"other"'
    build puppet.c -O1
    export FIRST=$BATS_FILE_TMPDIR/first.so OTHER=$BATS_FILE_TMPDIR/other.so
}

# launch COMMAND...: leaves out.json. The command's output goes to target.log.
launch() {
    tracer -b 4M -o out.trc -- "$@" >target.log 2>tracer.log
    convert
}

# counts NAME...: how many events have each name.
counts() {
    jq -r '[.traceEvents[] | select(.ph != "M").name] as $names |
           $ARGS.positional | map(. as $name | $names | map(select(. == $name)) | length) |
           join(" ")' out.json --args "$@"
}

# tracks NAME: on how many threads there are events of that name.
tracks() {
    events out.json "select(.name == \"$1\") | [.pid, .tid]" | sort -u | wc -l
}

# pids NAME: the processes that have events of that name.
pids() {
    events out.json "select(.name == \"$1\").pid" | sort -u
}

# The file names of the modules that the trace says ran unarmed.
unarmed() {
    jq -r '.traceEvents[].args | select(.cause == "unarmed").module | sub(".*/"; "")' out.json |
        sort -u
}

is_in_state() {
    [[ $(ps -o state= -p "$1") == "$2" ]]
}
