/* A plug-in with a site of its own. A test copies it, so that each copy is a module. */
#include "answer.h"

int plugin_fire(long number);

/* Returns whether this thread is staging in this module. */
int plugin_fire(long number)
{
    TRACER_INSTANT(test, "tick", TRACER_ARG("i", number));
    await_answer();
    return is_staging();
}
