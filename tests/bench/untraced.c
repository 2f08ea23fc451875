/* Functions of several shapes, each with a region of two arguments, for callgrind to count with and
 * without -DTRACER_DISABLE. Each region is entered CALLS times. */
#include <tracer.h>

#define CALLS 100000
#define SHAPE __attribute__((noinline))
#define REGION(a, b) TRACER_SCOPE(bench, "region", TRACER_ARG("a", a), TRACER_ARG("b", b))

volatile long sink;

SHAPE void work(long number)
{
    sink = number;
}

SHAPE void shape_leaf(long number, const char *text)
{
    REGION(number, text);
    sink += number;
}

SHAPE long shape_leaf_with_result(long number, const char *text)
{
    REGION(number, text);
    sink += number;
    return number * 3;
}

SHAPE long shape_caller(long number, const char *text)
{
    REGION(number, text);
    work(number);
    return number * 3;
}

SHAPE void shape_tail_caller(long number, const char *text)
{
    REGION(number, text);
    work(number);
}

/* The worst: every register that it has a value in is one that a call would overwrite. */
SHAPE long shape_crowded_leaf(long a, long b, long c, long d, long e)
{
    REGION(a, b);
    sink = a;
    sink = b;
    sink = c;
    sink = d;
    return a * b + c * d + e;
}

SHAPE void shape_loop(long count, const char *text)
{
    for (long i = 0; i < count; i++) {
        REGION(i, text);
        work(i);
    }
}

int main(int argc, char **argv)
{
    for (long i = 0; i < CALLS; i++) {
        shape_leaf(i, argv[0]);
        sink += shape_leaf_with_result(i, argv[0]);
        sink += shape_caller(i, argv[0]);
        shape_tail_caller(i, argv[0]);
        sink += shape_crowded_leaf(i, sink, sink, sink, sink);
    }
    shape_loop(CALLS - 1 + argc, argv[0]);
    return 0;
}
