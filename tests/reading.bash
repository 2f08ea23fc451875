# Helpers for the suites that read captures. These need no root: captures are made from scripts,
# in the language described at the top of tests/programs/make_capture.c.

bats_require_minimum_version 1.5.0

REPOSITORY=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
READERS_HOME=${ORACLE_HOME:-$HOME/.cache/trace-readers}
PATH=$REPOSITORY/${BUILD:-build}:$REPOSITORY:$REPOSITORY/${BUILD:-build}/tests/programs:$PATH:$REPOSITORY/tests/readers

enter_test_directory() {
    unset SUDO_UID SUDO_GID
    cd "$BATS_TEST_TMPDIR" || return
}

need_perfetto() {
    [[ -d $READERS_HOME/perfetto-engine && $(command -v node) ]] ||
        skip "Perfetto's reader is not installed: run tests/readers/install sql"
}

need_xla() {
    [[ -x $READERS_HOME/jax/bin/python ]] ||
        skip "XLA's reader is not installed: run tests/readers/install xplane"
}

# same ACTUAL [EXPECTED]: without EXPECTED, it is read from stdin.
same() {
    diff -u --label expected --label actual <(printf '%s\n' "${2-$(cat)}") <(printf '%s\n' "$1")
}

# has TEXT PART
has() {
    [[ $1 == *"$2"* ]] || {
        printf 'no "%s" in:\n%s\n' "$2" "$1"
        return 1
    }
}

# events TRACE.json FILTER: a line of compact JSON for each result, over the events but M.
events() {
    jq -c ".traceEvents[] | select(.ph != \"M\") | $2" "$1"
}

# sql TRACE QUERY...: the rows of the last query, without its header.
sql() {
    local rows
    rows=$(perfetto-sql "$@") || return
    tail -n +2 <<<"$rows"
}

# Perfetto reports no import error, and no slice is unended or sticks out of its parent.
loads_cleanly() {
    perfetto-sql --check "$1"
    same "$(sql "$1" "select count(*) from slice c left join slice p on c.parent_id = p.id
                      where c.dur < 0 or c.ts + c.dur > p.ts + p.dur")" 0
}

# arrows TRACE KEY: a line for each arrow, with that argument of the slices at its two ends.
arrows() {
    local prefix=args
    [[ $1 == *.pftrace ]] && prefix=debug
    sql "$1" "select extract_arg(o.arg_set_id, '$prefix.$2'), extract_arg(i.arg_set_id, '$prefix.$2')
              from flow join slice o on slice_out = o.id join slice i on slice_in = i.id
              order by 1, 2"
}

# under_asan PROGRAM: if so, ASan's own memory hides the program's, which only `make test` measures.
under_asan() {
    grep -q __asan_init "$(command -v "$1")"
}

# within_64_mib COMMAND...: it succeeds, and its resident size stays under that.
within_64_mib() {
    if under_asan "$1"; then
        "$@" >/dev/null
        return
    fi
    python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
assert peak_kib < 64 * 1024, peak_kib' "$@"
}
