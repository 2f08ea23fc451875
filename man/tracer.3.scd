tracer(3)

# NAME

tracer.h - mark regions, events and hand-offs in a C or C++ program

# SYNOPSIS

*#include <tracer.h>*

*TRACER_SCOPE*(_category_, "_name_", _options_...);++
tracer_span _span_ = *TRACER_BEGIN*(_category_, "_name_", _options_...);++
*TRACER_END*(_span_, _options_...);++
*TRACER_INSTANT*(_category_, "_name_", _options_...);++
*TRACER_COUNTER*(_category_, "_name_", _value_, _options_...);++
*TRACER_ANNOTATE*(_text_);++
bool *TRACER_ACTIVE*(_category_);

bool *tracer_active*(void);++
uint64_t *tracer_unique_id*(void);++
uint64_t *tracer_id_for_name*(const char \*_text_);++
void *tracer_name_thread*(const char \*_text_);

# DESCRIPTION

The header is all there is: no library to link, and no call to initialise. It
takes C11 and C++11 and later, with gcc or clang, on x86-64 and arm64. Compile
with the flags of "pkg-config --cflags tracer", or link CMake's target
tracer::tracer from find_package(tracer). *-DTRACER_DISABLE*, or another
platform, compiles every site out.

Each site is a standard USDT probe. Until *tracer*(1), bpftrace, perf or gdb
turns it on, it costs a test and a branch, and evaluates none of its options.
Sites never change errno, and are safe in signal handlers, constructors and
forked children.

A _category_ is any identifier, and needs no declaration. A _name_ is a string
literal.

## Events

*TRACER_SCOPE*
	A region, to the end of the block.

*TRACER_BEGIN*, *TRACER_END*
	A region between the two. The span is a plain value, which may be stored or
	handed to another thread. Ending it twice, or ending a zeroed one, does
	nothing.

*TRACER_INSTANT*
	A point in time.

*TRACER_COUNTER*
	A sample of an integer or floating-point value.

*TRACER_ANNOTATE*
	Names the device work that is begun in the rest of this block.

*TRACER_ACTIVE*
	True while that category is being recorded.

## Options

They come in any order.

*TRACER_ARG*("_key_", _value_)
	Up to 8. The type is the expression's: signed, unsigned, floating, bool, C
	string or pointer, and in C++ also std::string and string_view. Strings are
	copied, up to 1,024 bytes, and a cut is marked.

*TRACER_NAME*(_text_)
	A name that is known only at run time. It replaces the literal.

*TRACER_LEVEL*(_n_)
	A constant from 1 to 9, by default 4. The site is recorded when the tracer's
	level is at least _n_.

*TRACER_FLOW_OUT*(_id_), *TRACER_FLOW_IN*(_id_)
	An arrow. An in joins the latest earlier out with that id, in its own process
	if there is one, and else in any. Ids may be reused; 0 means none.

*TRACER_STEP*(_n_)
	This region is step _n_, and so is what it holds and hands off.

*TRACER_DEVICE*(_device_, _resource_)
	Two strings, such as "gpu:0" and "stream 7". The event goes on that track,
	and not on the thread's.

*TRACER_TIME*(_ns_)
	The event's own CLOCK_MONOTONIC time, for work that a device timed. It may
	lie in the past, and is valid on an end.

## Functions

*tracer_active*
	True while anything is being recorded.

*tracer_unique_id*
	An id for a flow: never 0, and distinct across threads and processes.

*tracer_id_for_name*
	Never 0, and equal for equal text in every process.

*tracer_name_thread*
	Names this thread, in up to 63 bytes. The name is shown even if the tracer
	attaches later.

## C++

*<tracer.hpp>* adds the tracing interfaces of TensorFlow and Paddle, under
tracer::tsl::tracing, tracer::tsl::profiler, tracer::port::Tracing and
tracer::phi. porting.md in share/doc/tracer maps each name.

# EXAMPLES

This is app.c. It serves as many requests as it is told to, or runs for ever.

```
#include <stdlib.h>
#include <unistd.h>

#include <tracer.h>

static void query(const char *table)
{
    TRACER_SCOPE(db, "query", TRACER_ARG("table", table));
    usleep(1000);
}

int main(int argc, char **argv)
{
    long requests = argc > 1 ? atol(argv[1]) : -1;

    tracer_name_thread("server");
    for (long i = 0; i != requests; i++) {
        TRACER_SCOPE(http, "request", TRACER_ARG("number", i));
        query("users");
        TRACER_COUNTER(http, "served", i + 1);
    }
}
```

Build it and record it, and then open app.json at https://ui.perfetto.dev:

```
cc -O2 $(pkg-config --cflags tracer) app.c -o app
sudo tracer -o app.json -- ./app 100
```

# SEE ALSO

*tracer*(1), *trace2json*(1), and the manual in share/doc/tracer.
