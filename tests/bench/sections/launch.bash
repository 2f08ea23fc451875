# What launching adds to a short command, and whether short children lose anything.

compile forks forks.c
compare ours "seconds tracer -o out.trc -- ./forks 1" plain "seconds ./forks 1"
judge "launching adds (s)" "$ours s" "$plain s" "$ours - $plain" '< 0.3'

tracer -o out.trc -- ./forks 1000 2>tracer.log
judge "1,000 short children: events missing" - - "2000 - $(summary events)" '== 0'
