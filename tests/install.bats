#!/usr/bin/env bats
# What a team installs: from a git URL by way of a tarball, as a package, or as one static file.
# All of it is built in a copy of the working tree, without optimisation to save time.

load examples

setup_file() {
    need_root
    cd "$BATS_FILE_TMPDIR" || return
    export CFLAGS=-O0 GIT_CONFIG_GLOBAL=/dev/null TREE=$PWD/tree
    unset BUILD PREFIX DESTDIR SUDO_UID SUDO_GID

    mkdir origin tree
    tar -C "$REPOSITORY" -c --exclude=./build --exclude=./.git . | tar -C origin -x --no-same-owner
    git -C origin init -q
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm 'The working tree'
    git clone -q "file://$PWD/origin" clone
    make -s -C clone dist
    tar -C tree -xf clone/build/tracer-*.tar.gz --strip-components=1
    diff -r --exclude=.git --exclude=build clone tree
    make -s -C tree -j2 >/dev/null
}

setup() {
    begin_recording_test
    example_program >app.c
}

teardown() {
    end_recording_test
    [[ ! -e installed ]] || dpkg --purge tracer
}

# records_whole TRACER PROGRAM
records_whole() {
    "$1" -o out.json -- "$2" 20
    same "$(count request)" 20
}

build_with_pkg_config() {
    eval "cc $(pkg-config --cflags tracer) app.c -o app"
}

# build_with_cmake VERSION [OPTION...]
build_with_cmake() {
    cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.13)
project(app C)
find_package(tracer $1 REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE tracer::tracer)
CMAKE
    cmake -B cmake "${@:2}" . && cmake --build cmake
}

@test "make install fills DESTDIR whatever the umask, and make uninstall takes only that" {
    mkdir -p stage/opt/t/include
    touch stage/opt/t/include/theirs.h
    (umask 077 && make -C "$TREE" install PREFIX=/opt/t DESTDIR="$PWD/stage")

    ls stage/opt/t/{bin/{tracer,trace2json},include/tracer.h,lib/cmake/tracer/tracer-config.cmake} \
        stage/opt/t/share/{man/{man1/{tracer,trace2json}.1,man3/tracer.3},bash-completion/*/tracer}
    same "$(find stage ! -perm -004)" ""
    same "$(PKG_CONFIG_PATH=stage/opt/t/lib/pkgconfig pkg-config --cflags tracer)" "-I/opt/t/include "

    make -C "$TREE" uninstall PREFIX=/opt/t DESTDIR="$PWD/stage"
    same "$(find stage -type f -o -name tracer)" stage/opt/t/include/theirs.h
}

@test "a relative PREFIX is refused" {
    run ! make -C "$TREE" install PREFIX=here
    has "$output" "PREFIX must be an absolute path"
}

@test "a PREFIX with a space serves pkg-config, and CMake even after a move" {
    make -C "$TREE" install PREFIX="$PWD/my tools"
    PKG_CONFIG_PATH="$PWD/my tools/lib/pkgconfig" build_with_pkg_config
    records_whole "my tools/bin/tracer" ./app

    mv "my tools" moved
    run ! build_with_cmake 99 -DCMAKE_PREFIX_PATH="$PWD/moved"
    has "$output" 'requested version "99"'
    run ! build_with_cmake '0...<0.1' -DCMAKE_PREFIX_PATH="$PWD/moved"
    has "$output" 'requested version range'
    build_with_cmake 0.1 -DCMAKE_PREFIX_PATH="$PWD/moved"
    records_whole moved/bin/tracer cmake/app
}

@test "the package installs, traces programs built with pkg-config and CMake, and goes away" {
    [[ $(command -v dpkg) && ! -e /usr/bin/tracer ]] || skip "needs a Debian with no tracer installed"
    make -C "$TREE" deb
    has "$(dpkg-deb --field "$TREE"/build/tracer_*.deb Depends)" "libbpf1 (>= 1:1.1)"
    has "$(dpkg-deb --contents "$TREE"/build/tracer_*.deb)" ./usr/share/man/man1/tracer.1.gz

    touch installed
    dpkg --install "$TREE"/build/tracer_*.deb
    build_with_pkg_config
    records_whole /usr/bin/tracer ./app
    build_with_cmake ''
    records_whole /usr/bin/tracer cmake/app

    dpkg --purge tracer
    [[ ! -e /usr/bin/tracer && ! -e /usr/include/tracer ]]
}

@test "the static file records and converts by itself, and loads no library" {
    make -C "$TREE" static
    cp "$TREE/build/static/tracer" .
    cc -static -I"$TREE/usdt" app.c -o app
    printf '%s: files systemd compat\n' passwd group >nsswitch.conf
    chmod a+rx "$BATS_RUN_TMPDIR"
    chown nobody .

    SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) unshare --mount sh -c '
        mount --bind nsswitch.conf /etc/nsswitch.conf &&
        strace -e trace=openat -o opened ./tracer -o app.trc -- ./app 20' 2>tracer.log
    has "$(<opened)" /etc/group
    same "$(grep -E 'libnss|ld\.so' opened)" ""

    has "$(<tracer.log)" "next: ./tracer convert app.trc"
    ./tracer convert app.trc
    same "$(count request app.json)" 20
}

@test "make demo leaves a trace of the example" {
    run -0 make -C "$TREE" demo
    has "$output" "Open demo.json at https://ui.perfetto.dev"
    (($(count deflate "$TREE/demo.json") > 100))
    need_perfetto
    loads_cleanly "$TREE/demo.json"
}

@test "make deps lists the packages where there is no apt, and few for the demo" {
    mkdir bin
    for tool in bash sort grep fold; do
        ln -s "$(command -v "$tool")" bin
    done
    has "$(PATH=$PWD/bin "$TREE/scripts/deps" test)" postgresql-15
    run -0 env PATH="$PWD/bin" "$TREE/scripts/deps" demo
    [[ $output == *libbpf-dev* && $output != *postgresql* ]]
}

@test "the README's example compiles, and its commands run" {
    cd "$TREE"
    blocks README.md c >app.c
    follow "$(blocks README.md sh)"
    (($(events app.json .name | wc -l) > 0))
}
