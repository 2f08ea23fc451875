/* A plug-in for puppet.c. Its regions are named by -DNAME, and so is its constructor's instant. */
#include <tracer.h>

#ifndef NAME
#define NAME "plugin"
#endif

const void *plugin_fire(long count);

__attribute__((constructor)) static void construct(void)
{
    TRACER_INSTANT(plugin, NAME " loaded");
}

/* Returns its own address. */
const void *plugin_fire(long count)
{
    for (long i = 0; i < count; i++) {
        TRACER_SCOPE(plugin, NAME);
    }
    return (const void *)plugin_fire;
}
