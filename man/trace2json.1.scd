trace2json(1)

# NAME

trace2json - convert captures for Perfetto, TensorBoard, spreadsheets or flame graphs

# SYNOPSIS

*trace2json* [_options_] _CAPTURE_...

# DESCRIPTION

*trace2json* converts what *tracer*(1) recorded. Several captures merge on one
wall-clock axis, with their hosts kept apart. A _CAPTURE_ or _OUT_ of "-" is
stdin or stdout.

A capture that was cut short or damaged converts as far as it is whole, with a
warning. The output has mode 0600, and appears whole or not at all.

# OPTIONS

*-o*, *--output* _OUT_
	Its ending picks the format. The default is the capture's name with .json.

*--format* _FORMAT_
	json, json.gz, pftrace, xplane, csv or folded, whatever the ending of _OUT_.

*--tensorboard* _DIR_
	Write an XPlane where TensorBoard and XProf look for it under _DIR_.

*--host-plane* _NAME_
	The name of an XPlane's host plane. The default is /host:CPU.

*-h*, *-?*, *--help*, *--usage*, *-V*, *--version*
	Print help, a summary of the options, or the version.

## Filters

A _TIME_ has a unit, as in 100us or 1.5s. A region that straddles a cut is kept.

*--from* _TIME_, *--to* _TIME_
	Leave out what ends before, or begins after, that time from the start.

*--min-duration* _TIME_
	Leave out shorter regions.

*-e*, *--events* _MASK_
	Only these categories, written as for *tracer*(1).

*--name* _GLOB_
	Only events with such a name.

*--step* _N_
	Only events of that step.

# FORMATS

*.json*, *.json.gz*
	Chrome's trace event format, for https://ui.perfetto.dev.

*.pftrace*
	Perfetto's protobuf, for traces that are too large as JSON.

*.xplane.pb*
	An XPlane, for XProf and TensorBoard.

*.csv*
	A row a region, for DuckDB, pandas and spreadsheets.

*.folded*
	Self time by nesting, for speedscope and flamegraph.pl.

# EXIT STATUS

0 means done, 1 failed and 2 wrong usage.

# ENVIRONMENT

*TMPDIR*
	Where a long capture is sorted. Memory does not grow with a capture's length,
	but these files do.

# EXAMPLES

Write app.json, and the same trace in Perfetto's own format:

```
trace2json app.trc
trace2json app.trc -o app.pftrace
```

Cut out a tenth of a second, and then only the slow queries:

```
trace2json app.trc --from 10ms --to 110ms -o cut.json
trace2json app.trc -e db --min-duration 1ms -o slow.csv
```

Put two captures on one axis:

```
trace2json before.trc after.trc -o both.json
```

Write for TensorBoard, and print the lines of a flame graph:

```
trace2json app.trc --tensorboard logs
trace2json app.trc --format folded -o -
```

# SEE ALSO

*tracer*(1), *tracer*(3), and formats.md in share/doc/tracer.
