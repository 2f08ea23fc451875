/* Sites in a header that two files include. */
#pragma once

#include <tracer.h>

/* It may not call a static function, and the header's helpers must not count as one. */
__attribute__((visibility("default"))) inline int external_inline(int n)
{
    TRACER_SCOPE(header, "inline", TRACER_ARG("n", n), TRACER_FLOW_IN(tracer_id_for_name("x")));
    tracer_span span = TRACER_BEGIN(header, "inline span");

    if (!tracer_active() || !TRACER_ACTIVE(header) || !tracer_unique_id())
        n = 0;
    tracer_name_thread("portable");
    TRACER_END(span, TRACER_ARG("doubled", 2 * n));
    return n;
}

static inline void static_inline(const char *file)
{
    TRACER_INSTANT(header, "static inline", TRACER_ARG("file", file));
}

void other_file(int n);
long keeps_registers(long a, long b, long c);
void first_twin(void);
void second_twin(void);
