/* The rules of options and spans. It says which options were evaluated, and what was active. */
#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>

#include <tracer.h>

#include "stage.h"

enum {
    FINE = 7
};

static int noted(const char *what, int value)
{
    printf(" %s", what);
    return value;
}

static const char *noted_text(const char *what)
{
    noted(what, 0);
    return what;
}

static void evaluate(void)
{
    printf("evaluated:");
    tracer_span span = TRACER_BEGIN(
        disk, "disk", TRACER_STEP(noted("step", 5)), TRACER_ARG("first", noted("first", 1)),
        TRACER_LEVEL(1), TRACER_NAME(noted_text("name")), TRACER_FLOW_OUT(noted("out", 9)),
        TRACER_ARG("second", noted("second", 2)));
    TRACER_END(span, TRACER_ARG("third", noted("third", 3)));
    TRACER_END(span, TRACER_ARG("fourth", noted("twice", 4)));
    TRACER_INSTANT(net_io, "net", TRACER_FLOW_IN(noted("in", 9)));
    TRACER_COUNTER(net_io, "fine", noted("value", 6), TRACER_LEVEL(FINE));
    printf("\nactive: any %d, disk %d, net_io %d\n", tracer_active(), TRACER_ACTIVE(disk),
           TRACER_ACTIVE(net_io));
}

static void jump(jmp_buf back)
{
    TRACER_SCOPE(spans, "jumped out of");
    longjmp(back, 1);
}

static void spans(void)
{
    volatile tracer_span kept = TRACER_BEGIN(spans, "round a jump");
    tracer_span zeroed = {0};
    jmp_buf back;

    TRACER_END(zeroed, TRACER_ARG("never", noted("zeroed", 0)));
    if (setjmp(back) == 0)
        jump(back);
    TRACER_END(kept);

    tracer_span original = TRACER_BEGIN(spans, "copied");
    tracer_span copy = original;
    TRACER_END(original, TRACER_ARG("by", "original"));
    TRACER_END(copy, TRACER_ARG("by", "copy"));
}

/* Enough rounds to fill and flush a batch. */
static void keep_errno(void)
{
    errno = EDOM;
    for (int i = 0; i < 3000 && errno == EDOM; i++) {
        TRACER_SCOPE(hot, "hot", TRACER_ARG("text", "some"), TRACER_FLOW_IN(!tracer_unique_id()));
        tracer_name_thread("main");
    }
    say(errno == EDOM ? "errno kept" : "errno changed");
}

int main(void)
{
    TRACER_SCOPE(spans, "begun before");
    tracer_span before = TRACER_BEGIN(spans, "begun before");

    say_and_wait("ready");
    evaluate();
    spans();
    keep_errno();
    TRACER_END(before, TRACER_ARG("late", 1));
    return 0;
}
