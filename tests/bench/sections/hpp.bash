# Each class of tracer.hpp, beside the macro that records the same data.

compile hpp_cost hpp_cost.cpp
while read -r mode; do
    ROUNDS=3 compare ours "traced -- ./hpp_cost $mode 2000000" macro "traced -- ./hpp_cost ${mode}_macro 2000000"
    judge "tracer.hpp / the macro: ${mode//_/ }" "$ours ns" "$macro ns" "$ours / $macro" '<= 1.5'
done < <(sed -nE 's/.*each\(([a-z_]+)_macro,.*/\1/p' "$BENCH/hpp_cost.cpp")
rm -f lost.txt
