/* Each macro and function once, in code that gives no warning of its own, as C or as C++. */
#include <tracer.h>

int use_everything(int n, const char *text, double ratio, void *pointer);

int use_everything(int n, const char *text, double ratio, void *pointer)
{
    TRACER_SCOPE(all, "scope", TRACER_ARG("n", n), TRACER_ARG("text", text),
                 TRACER_ARG("ratio", ratio), TRACER_ARG("pointer", pointer), TRACER_LEVEL(2));
    TRACER_ANNOTATE(text);
    tracer_span bare = TRACER_BEGIN(all, "bare");
    tracer_span full = TRACER_BEGIN(all, "full", TRACER_DEVICE("gpu:0", text), TRACER_TIME(n),
                                    TRACER_FLOW_OUT(pointer), TRACER_NAME(text), TRACER_STEP(n));

    TRACER_INSTANT(all, "instant", TRACER_FLOW_IN(n), TRACER_ARG("null", NULL));
    TRACER_COUNTER(all, "counter", ratio);
    TRACER_END(full, TRACER_ARG("letter", 'c'));
    TRACER_END(bare);
    tracer_name_thread(text);
    return TRACER_ACTIVE(all) && tracer_active() && tracer_unique_id() == tracer_id_for_name(text);
}
