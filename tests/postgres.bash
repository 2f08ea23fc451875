# A private PostgreSQL server, in the current directory: a copy of Debian's programs, run by an
# unprivileged user, and listening only on a Unix socket there.

POSTGRES_HOME=/usr/lib/postgresql/15
AS_NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# The programs find their other files from where they are, so the copy keeps Debian's layout.
postgres_install() {
    local root=$PWD/root
    mkdir -p "$root$POSTGRES_HOME/bin" "$root/usr/share" run
    cp "$POSTGRES_HOME"/bin/{postgres,initdb,pg_ctl} "$root$POSTGRES_HOME/bin"
    ln -s "$POSTGRES_HOME/lib" "$root$POSTGRES_HOME/lib"
    ln -s /usr/share/postgresql "$root/usr/share/postgresql"
    chown nobody run
    export PATH=$root$POSTGRES_HOME/bin:$POSTGRES_HOME/bin:$PATH
    export PGDATA=$PWD/run/data PGHOST=$PWD/run PGPORT=5432 PGUSER=nobody PGDATABASE=postgres

    "${AS_NOBODY[@]}" initdb --no-sync --auth=trust --locale=C >/dev/null
    cat >>"$PGDATA/postgresql.conf" <<SETTINGS
listen_addresses = ''
unix_socket_directories = '$PGHOST'
dynamic_shared_memory_type = mmap
autovacuum = off
fsync = off
SETTINGS
}

# postgres_control start|stop
postgres_control() {
    "${AS_NOBODY[@]}" pg_ctl --silent --wait --log="$PGHOST/log" --mode=fast "$1"
}

postgres_pid() {
    head -n 1 "$PGDATA/postmaster.pid"
}
