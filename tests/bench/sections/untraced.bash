# Instructions that an untraced region with two arguments adds, in functions of several shapes.

# instructions COMPILER [FLAG]: a line for each shape, with its count.
instructions() {
    "$1" -O2 -I"$REPOSITORY/usdt" "$BENCH/untraced.c" -o untraced "${@:2}"
    valgrind --quiet --tool=callgrind --callgrind-out-file=callgrind.out ./untraced
    callgrind_annotate --threshold=100 callgrind.out |
        sed -nE 's/,//g; s/^ *([0-9]+) .*:shape_([a-z_]+).*/\2 \1/p' | sort
}

for compiler in gcc clang; do
    instructions "$compiler" -DTRACER_DISABLE >without.txt
    instructions "$compiler" >with.txt
    while read -r shape without with; do
        judge "untraced, instructions added: $compiler, ${shape//_/ }" - - \
            "int(($with - $without) / 100000 + 0.5)" '<= 8'
    done < <(join without.txt with.txt)
done
