#!/usr/bin/env bats
# Each fuzz target takes its seeds, and every input that once broke it. `make fuzz` looks for more.

load reading

setup() { enter_test_directory; }

replay() {
    "$REPOSITORY/tests/fuzz/seed" "$1" inputs
    [[ $(ls inputs) ]]
    [[ ! -d $REPOSITORY/tests/fuzz/found/$1 ]] || cp "$REPOSITORY/tests/fuzz/found/$1"/* inputs
    "$REPOSITORY/${BUILD:-build}/tests/fuzz/$1_fuzz" inputs/* >/dev/null
}

@test "captures" { replay capture; }
@test "ELF files" { replay elf; }
@test "staged records" { replay staged; }
@test "masks" { replay mask; }
@test "durations and sizes" { replay units; }
@test "triggers" { replay trigger; }
@test "SDT operands" { replay operands; }
@test "--usdt specs" { replay spec; }
