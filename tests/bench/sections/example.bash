# The zlib example, with its chunks sized for about 100,000 regions a second.

compile compress ../../usdt/examples/compress.c -lz
for _ in {1..50}; do cat "$REPOSITORY"/userspace/*/*.c; done >sources.txt

# compressing [traced]: the seconds that it takes. It is held back
# by a first input that is empty and slow to come.
compressing() {
    # shellcheck disable=SC2016 # for the inner shell
    hold sh -c 'echo ready; exec ./compress -j 1 -c "$1" /dev/stdin sources.txt' sh "$chunk"
    until [[ -e /proc/$target/fd/3 ]] && [[ $(readlink "/proc/$target/fd/3") == *target.in ]]; do sleep 0.005; done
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
