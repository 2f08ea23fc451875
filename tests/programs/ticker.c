/* ticker [PAUSE_US]: fires numbered regions, and instants of two more categories, until killed. */
#include <stdlib.h>

#include <tracer.h>

#include "stage.h"

int main(int argc, char **argv)
{
    long pause = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

    say("ready");
    for (long i = 0;; i++) {
        TRACER_SCOPE(main_loop, "tick", TRACER_ARG("i", i));

        if (pause) {
            TRACER_INSTANT(net, "send");
            TRACER_INSTANT(disk, "sync");
            usleep((useconds_t)pause);
        }
    }
}
