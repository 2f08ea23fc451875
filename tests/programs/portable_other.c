/* The second file of portable.c, which may be in an archive or a shared library. */
#include "portable.h"

#define EXPORTED __attribute__((visibility("default"), noinline))

#ifndef __cplusplus
extern inline int external_inline(int n);
#endif

EXPORTED void other_file(int n)
{
    TRACER_SCOPE(other, "other file");
    TRACER_ANNOTATE("annotated");
    static_inline("second");
    TRACER_COUNTER(app, "counter", external_inline(n), TRACER_LEVEL(2));
}

/* Its values stay in registers across the calls that the sites make. */
EXPORTED long keeps_registers(long a, long b, long c)
{
    {
        TRACER_SCOPE(other, "registers", TRACER_ARG("c", c));
        volatile long digits[] = {a * 100, b * 10, c};

        a = digits[0];
        b = digits[1];
        c = digits[2];
    }
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c));
    return a + b + c;
}

/* A linker that folds identical code must keep these apart. */
EXPORTED void first_twin(void)
{
    TRACER_SCOPE(twins, "first twin");
}

EXPORTED void second_twin(void)
{
    TRACER_SCOPE(twins, "second twin");
}

void dead_function(int n);
void dead_function(int n)
{
    TRACER_SCOPE(dead, "never called", TRACER_ARG("n", n));
}
