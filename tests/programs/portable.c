/* Sites wherever a statement goes. As C or C++, however it is built, it gives one trace. */
#include <sys/sdt.h>

/* Programs have macros like these. */
#define BEGIN 1 +
#define END 2 +
#define SCOPE 3 +
#define INSTANT 4 +
#define COUNTER 5 +
#define NAME 6 +
#define ARG 7 +
#define a_macro 8 +

#include "portable.h"
#include "stage.h"

#define TWO_ON_ONE_LINE(first, second) \
    TRACER_SCOPE(app, first);          \
    TRACER_SCOPE(app, second)

__attribute__((constructor(101))) static void early(void)
{
    TRACER_INSTANT(early, "constructor");
}

static void branches(int n)
{
    switch (n) {
    case 0:
        TRACER_INSTANT(app, "case");
        break;
    case 1: {
        TRACER_SCOPE(app, "case with braces");
        goto done;
    }
    default:
        TRACER_SCOPE(app, "default");
        TRACER_INSTANT(app, "in default");
    }
    if (n)
        TRACER_INSTANT(app, "if");
    else
        TRACER_COUNTER(app, "else", n);
    return;
done:
    TRACER_SCOPE(app, "label");
}

static void odd_words(void)
{
    TRACER_INSTANT(int, "keyword");
    TRACER_INSTANT(a_macro, "macro");
    TRACER_INSTANT(données, "not ASCII");
    TRACER_INSTANT(app, "\"%0{a|b}\\ $x #;\n", TRACER_ARG("%d \"{|}\"\\", 1), TRACER_ARG("0", 2));
}

static void spans(void)
{
    const tracer_span constant = TRACER_BEGIN(app, "const span");
    tracer_span many[2] = {TRACER_BEGIN(app, "first of two"), TRACER_BEGIN(app, "second of two")};
    int left = 2;

    while (left)
        TRACER_END(many[--left]);
    TRACER_END(constant);
}

int main(int argc, char **argv)
{
    say_and_wait("ready");
    DTRACE_PROBE1(neighbour, probe, argv);
    TWO_ON_ONE_LINE("main", "on the same line");
    for (int n = 0; n < argc + 2; n++)
        branches(n);
    odd_words();
    spans();
    static_inline("first");
    other_file(external_inline(argc) + 1);
    first_twin();
    second_twin();
    TRACER_INSTANT(app, "masked", TRACER_LEVEL(5));
    return keeps_registers(argc, argc + 1, argc + 2) != 123;
}
