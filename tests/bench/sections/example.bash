# The zlib example, with its chunks sized for about 100,000 regions a second.

compile compress ../../usdt/examples/compress.c -lz
cat "$REPOSITORY"/userspace/*/*.c >sources.txt

# compressing [OPTION...]: the seconds that it takes, whether or not it is traced. It is held back
# by a first input that is empty and slow to come.
compressing() {
    # shellcheck disable=SC2016 # for the inner shell
    hold sh -c 'echo ready; exec ./compress -j 1 -c "$1" -r 100 /dev/stdin sources.txt' sh "$chunk"
    await "/proc/$target/comm" compress
    (($# == 0)) || attach -p "$target"
    local start=$EPOCHREALTIME
    release
    calculate "$EPOCHREALTIME - $start" >took.txt
    (($# == 0)) || wait "$tracer"
    cat took.txt
    echo
}

chunk=1024
compressing traced >/dev/null
chunk=$(awk "BEGIN { print int($chunk * $(summary events) / 2 / $(<took.txt) / 100000) }")
ROUNDS=$((3 * ROUNDS)) compare plain compressing ours "compressing traced"
judge "zlib example at $(calculate "$(summary events) / 2000 / $ours") k regions/s: % slower" \
    "$ours s" "$plain s" "100 * ($ours / $plain - 1)" '< 2'
