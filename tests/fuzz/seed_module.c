/* A small module with every kind of site, and another program's probe: a seed for elf_fuzz.c. */
#include <sys/sdt.h>

#include <tracer.h>

static long total;

void seed_work(int count, const char *name);

void seed_work(int count, const char *name)
{
    TRACER_SCOPE(app, "work", TRACER_ARG("count", count), TRACER_LEVEL(7));
    tracer_span span = TRACER_BEGIN(io, "read", TRACER_NAME(name));

    tracer_name_thread(name);
    TRACER_COUNTER(app, "total", total += count);
    TRACER_END(span, TRACER_ARG("total", total));
    STAP_PROBE2(other, lock__start, count, name);
    STAP_PROBE2(other, lock__done, total, 5);
}
