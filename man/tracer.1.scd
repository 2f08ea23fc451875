tracer(1)

# NAME

tracer - record what instrumented programs do, and report where the time went

# SYNOPSIS

*tracer* [_options_] *-p* _PID_[,_PID_...]++
*tracer* [_options_] *--* _COMMAND_...++
*tracer list* [*-c*] _FILE_ | *-p* _PID_++
*tracer check* [*-p* _PID_]++
*tracer convert* _CAPTURE_... [_options_]++
*tracer report* _CAPTURE_... [_options_]++
*tracer diff* _BEFORE_ _AFTER_ [_options_]

# DESCRIPTION

*tracer* records the regions and events that a program marks with the macros of
*tracer*(3), and the USDT probes that other programs already have. It writes a
capture, which *trace2json*(1) turns into a timeline and *tracer report* into a
table.

With *-p* it records until Ctrl-C, SIGTERM, SIGHUP, *-d* or the target's exit.
A _COMMAND_ runs as the user who ran sudo, and is recorded from its first event.
A line on stderr that starts with "tracer: recording" says that every probe is
armed.

The target never waits for the tracer. If the ring buffer fills, events are
dropped and counted, and the gap is drawn. However the tracer ends, the target
runs on with its sites off, and what was written converts.

Recording needs Linux 6.1 or later, and root; *tracer check* says whether
capabilities will do. Nothing else needs privileges. Under sudo, files are
opened with the invoking user's rights and belong to that user.

A _TIME_ has a unit, as in 500ms, 2s or 1m. A _SIZE_ is in bytes, or has K, M or
G, which are powers of 1024.

Every command takes *-h*, *-?* or *--help*, *--usage*, and *-V* or *--version*.

# RECORDING

## What to record

*-p*, *--pid* _PID_[,_PID_...]
	These running processes.

*-f*, *--follow*
	Their children too, present and future. A command's always are recorded.

*-e*, *--events* _MASK_
	These categories. A mask is terms with commas between them, read from left
	to right; a term is ALL, a category, or either behind "!". A mask that starts
	with "!" starts from ALL, which is also the default. Case, spaces and
	underscores do not matter.

*-l*, *--level* _LEVEL_
	Sites up to this level, from 1 to 9. The default is 4.

*--usdt* _SPEC_
	Probes that the program already has; see *OTHER PROGRAMS' PROBES*. It may be
	repeated.

*--no-sched*
	Leave out when the target's threads run, wait and wake.

*--stacks*
	Also record the user stack of each long wait. Past its innermost 7 KiB, a
	stack needs frame pointers.

*-d*, *--duration* _TIME_
	Stop after this long. A command runs on afterwards.

## Where it goes

*-o*, *--output* _FILE_
	The capture, with mode 0600. A name with an ending that *trace2json*(1)
	knows, such as .json, gives that format directly. The default is a new file
	in the log directory, named after the program and the time.

*--logdir* _DIR_
	The log directory. The default is *TRACER_LOG_DIR*, or the current directory.

*--max-size* _SIZE_
	Stop cleanly at this size, by default 4G, or before the disk is full. With
	*--last* it caps the memory that holds the past, by default 256M.

SIGUSR1 hands over what has been collected as a numbered capture (x.1.trc,
x.2.trc) and carries on, with nothing lost between the two.

## The flight recorder

*--last* _TIME_
	Keep only this much of the past, in memory, and write it at the stop or at
	the target's death.

*--trigger* [_CATEGORY_:]_NAME_[>_TIME_]
	Also write it, numbered, when that event occurs, or when that region runs
	longer than _TIME_, even if it never ends. It fires at most once a window,
	and may be repeated.

*--after* _TIME_
	Add what follows a trigger. The default is to the region's end, and 1s at
	most.

*--keep* _N_
	Keep the newest _N_ snapshots. The default is 10.

## How

*-b*, *--buffer* _SIZE_
	The ring buffer's size, rounded up to what the kernel takes. The default is
	64M.

*--delivery* auto|direct|batch
	With direct, each event enters the kernel. With batch, a thread stages its
	events and one probe hit carries hundreds. The default, auto, batches the
	threads that are hot, where that is safe. All three give the same trace.

*--attach* auto|breakpoint|perf
	Force the ways of older kernels: breakpoint leaves out optimised probes, and
	perf attaches as on Linux 6.1. The default, auto, takes the fastest there is.

*-v*, *--verbose*
	Show libbpf's warnings.

# OTHER PROGRAMS' PROBES

The provider of a probe is its category. A _SPEC_ is one of these:

postgresql, python
	A preset: the useful pairs, with named and typed arguments.

_provider_:_GLOB_
	Every probe that matches. Names that end in start and done, entry and return,
	or begin and end are paired into regions.

_provider_:_probe_
	An instant.

_provider_:_begin_.._end_[|_end_...]
	A region, with one end or several.

A list after a probe, such as (file:str,line), names and types its arguments.
An argument called name names the region.

# LIST

*tracer list* shows the sites of a file or of a process and its libraries, each
with its category, name, level and place, and then any other USDT probes.

*-p*, *--pid* _PID_
	List this process, in place of a _FILE_.

*-c*, *--categories*
	Print only the categories, one a line.

# CHECK

*tracer check* shows what this kernel and these privileges allow, and how to
mend what they do not.

*-p*, *--pid* _PID_
	Check this process too.

# CONVERT

*tracer convert* is *trace2json*(1), for a machine that has only this program.

# REPORT

*tracer report* prints a table of regions, sorted by self time. It takes the
filters of *trace2json*(1): *-e* or *--events*, *--from*, *--to*,
*--min-duration*, *--name* and *--step*.

*--by* _KEY_[,_KEY_...]
	A row for each name (the default), category, process, thread, device, step or
	arg:_NAME_.

*--tree*
	Put each row under the one that it ran inside.

*--slowest* _N_
	Show the _N_ longest regions, each with its arguments, where its time went,
	and the command that cuts it out as a trace.

*--json*, *--csv*
	Print that, with times in nanoseconds.

# DIFF

*tracer diff* compares each region's median duration in two captures. It takes
the same filters, and *--by*, *--json* and *--csv*.

*--fail-above* _PERCENT_
	Exit with 1 if a median grew by more than this. A region with under 10
	samples never fails.

# EXIT STATUS

0 means done, 1 failed and 2 wrong usage. To find no probes in a running process
is a failure. With a _COMMAND_ the status is the command's, or 125 if the tracer
itself fails. *tracer diff* exits with 1 for slower and 2 for trouble.

# ENVIRONMENT

*TRACER_LOG_DIR*
	The log directory, unless *--logdir* is given.

*TMPDIR*
	Where a long capture is sorted while it is read.

*SUDO_UID*, *SUDO_GID*
	The user who runs a _COMMAND_ and owns the files.

# EXAMPLES

Here ./app is the example in *tracer*(3), and $pid is a process that runs it.
See what there is to record, and whether it would work:

```
tracer list ./app
sudo tracer check -p $pid
```

Record until Ctrl-C; then two categories in full detail, straight to JSON:

```
sudo tracer -p $pid -o app.trc
sudo tracer -p $pid -e http,db -l 9 -d 500ms -o app.json
```

Record two runs from their first events, and compare them:

```
sudo tracer -o before.trc -- ./app 100
sudo tracer -o after.trc -- ./app 100
tracer diff before.trc after.trc
```

Ask where the time went, and which requests were the worst:

```
tracer report after.trc --tree
tracer report after.trc --name request --slowest 3
```

Catch a rare slow request, with the five seconds before it:

```
sudo tracer -p $pid --last 5s --trigger 'http:request>200ms' -o slow.trc
```

See what Python spends on imports and garbage collection:

```
sudo tracer --usdt python -o python.json -- python3.11 -c 'import json'
```

# SEE ALSO

*trace2json*(1), *tracer*(3), and the manual in share/doc/tracer.
