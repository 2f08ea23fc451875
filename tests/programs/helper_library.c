/* A second module, with its own copy of the header's functions. */
#include <tracer.h>

uint64_t library_id(void)
{
    return tracer_unique_id();
}

void library_name_thread(const char *name)
{
    tracer_name_thread(name);
}
