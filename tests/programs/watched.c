/* One site of each kind, for other tools to watch. */
#include <tracer.h>

#include "stage.h"

__attribute__((noinline)) static void serve(int id)
{
    TRACER_SCOPE(http, "serve", TRACER_ARG("id", id), TRACER_ARG("path", "/index"));
    tracer_span read = TRACER_BEGIN(disk, "read", TRACER_LEVEL(2));

    TRACER_INSTANT(disk, "miss");
    TRACER_COUNTER(disk, "queue", id * 10);
    TRACER_END(read, TRACER_ARG("bytes", 512));
}

int main(void)
{
    say_and_wait("ready");
    for (int id = -1; id < 2; id++)
        serve(id);
    return 0;
}
