#!/usr/bin/env bats
# --usdt on private copies of real programs: PostgreSQL, Python and libstdc++.

load recording
load postgres

setup_file() {
    need_root
    # Bats's own directories are closed to other users.
    SERVER=$(mktemp -d)
    export SERVER
    chmod 755 "$SERVER"
    cd "$SERVER" || return
    postgres_install
    postgres_control start 3>&-
    pgbench --initialize --quiet 2>/dev/null
    cp /usr/bin/python3.11 "$BATS_FILE_TMPDIR/python"
}

teardown_file() {
    [[ -d ${SERVER:-} ]] || return 0
    cd "$SERVER" || return
    [[ ! -e $PGDATA/postmaster.pid ]] || postgres_control stop
    rm -rf "$SERVER"
}

setup() { begin_recording_test; }
teardown() { end_recording_test; }

# What pgbench says it has done, from its output on stdin.
processed() {
    sed -nE 's/^number of transactions actually processed: ([0-9]+).*/\1/p'
}

# queries PREFIX: how many whole queries start with it.
queries() {
    events out.json "select(.name == \"query\" and .ph == \"X\" and (.args.unfinished | not) and
                            (.args.query | startswith(\"$1\"))) | 1" | wc -l
}

@test "each of pgbench's queries is there, from backends that are forked after attaching" {
    start_tracer -fp "$(postgres_pid)" -o out.json --usdt postgresql
    done=$(pgbench --select-only --no-vacuum --connect --client=4 --transactions=10 | processed)
    stop_tracer
    same "$done $(queries 'SELECT abalance FROM')" "40 40"
    same "$(jq -c '.metadata | [.lost_events, .unmatched_ends]' out.json)" "[0,0]"
    run -1 grep warning tracer.log
}

@test "a transaction of several queries is whole, and says how it ended" {
    start_tracer -fp "$(postgres_pid)" -o out.json --usdt postgresql
    done=$(pgbench --no-vacuum --client=2 --transactions=25 | processed)
    psql --quiet --command=BEGIN --command=ROLLBACK --command=CHECKPOINT
    stop_tracer
    same "$done $(queries 'END;')" "50 50"
    same "$(events out.json 'select(.name == "transaction" and .ph == "b").args.end' |
        sort | uniq -c | xargs)" "1 transaction__abort 50 transaction__commit"
    # This one is read through a symbol.
    same "$(events out.json 'select(.name == "checkpoint").args.buffers')" \
        "$(psql --tuples-only --no-align --command="SELECT setting FROM pg_settings
                                                    WHERE name = 'shared_buffers'")"
    need_perfetto
    loads_cleanly out.json
}

@test "the same count on plain uprobes, and for a server that pg_ctl starts under the tracer" {
    (cd "$SERVER" && postgres_control stop)
    start_tracer -o "$PWD/out.json" --attach perf \
        --usdt 'postgresql:query__start(query:str)..query__done()' \
        -- env --chdir="$SERVER" "${AS_NOBODY[@]}" pg_ctl --silent --log="$PGHOST/log" start
    wait_for tracer.log "the command has ended, but postgres"
    done=$(pgbench --select-only --no-vacuum --client=4 --transactions=100 | processed)
    (cd "$SERVER" && postgres_control stop)
    wait "$tracer"
    same "$done $(queries 'SELECT abalance FROM')" "400 400"
    run -1 grep warning tracer.log
}

@test "Python's imports nest from its first, and its collections are counted" {
    cat >script.py <<'PYTHON'
import gc, json
gc.disable()
gc.collect()
for _ in range(7):
    cycle = []
    cycle.append(cycle)
    del cycle
    assert gc.collect(1) == 1
try:
    import no_such_module
except ImportError:
    pass
PYTHON
    PYTHONHOME=/usr tracer -o out.json --usdt python -- python -S script.py 2>tracer.log
    run -1 grep warning tracer.log
    same "$(events out.json 'select(.name == "gc").args | [.generation, .collected]' |
        grep -cxF '[1,1]')" 7
    same "$(events out.json 'select(.args.module == "no_such_module").args.found')" false
    has "$(events out.json '.args.module // empty' | head -n 3)" _frozen_importlib_external
    same "$(events out.json 'select(.args.unfinished)')" ""
    need_perfetto
    same "$(sql out.json "select extract_arg(p.arg_set_id, 'args.module')
                          from slice c join slice p on c.parent_id = p.id
                          where extract_arg(c.arg_set_id, 'args.module') = 'json.decoder'")" json
}

@test "a library's probes fire from the first constructor on" {
    cp "$(c++ -print-file-name=libstdc++.so.6)" .
    cat >thrower.cpp <<'CPP'
static int fail() { try { throw 1; } catch (int) {} return 0; }
static int early = fail();
int main() { return early + fail() + fail(); }
CPP
    c++ thrower.cpp -o thrower -Wl,-rpath,"$PWD"
    for attach in auto perf; do
        tracer -o out.json --attach "$attach" --usdt 'libstdcxx:*' -- ./thrower 2>tracer.log
        same "$(events out.json 'select(.cat == "libstdcxx").name' | xargs)" \
            "throw catch throw catch throw catch"
    done
}
