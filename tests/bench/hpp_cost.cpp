/* hpp_cost MODE REGIONS: says "ready", waits for a line, and prints the nanoseconds a region took.
 * Each MODE of tracer.hpp has a MODE_macro, which records the same data with tracer.h. */
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <tracer.hpp>

#include "../programs/stage.h"

using tracer::port::Tracing;
using tracer::tsl::profiler::ScopedAnnotation;
using tracer::tsl::profiler::TraceMe;
using tracer::tsl::profiler::TraceMeEncode;
using tracer::tsl::tracing::EventCategory;
using tracer::tsl::tracing::RecordEvent;
using tracer::tsl::tracing::ScopedRegion;
namespace phi = tracer::phi;

/* Not constants, so that the compiler knows as little as it would in a real program. */
const char *name = "matmul";
const char *attr = "float32";
phi::TracerEventType type = phi::TracerEventType::Operator;
unsigned level = 2;

static std::string encoded(uint64_t i)
{
    return TraceMeEncode(name, {{"id", i}, {"rows", 64}});
}

/* clang-format off */
#define MODES(each)                                                                               \
    each(empty, )                                                                                 \
    each(traceme, TraceMe region(name))                                                           \
    each(traceme_macro, TRACER_SCOPE(bench, "", TRACER_NAME(name)))                               \
    each(callable, TraceMe region([&] { return encoded(i); }))                                    \
    each(callable_macro, TRACER_SCOPE(bench, "", TRACER_NAME(encoded(i))))                        \
    each(annotation, ScopedAnnotation annotation(name))                                           \
    each(annotation_macro, TRACER_ANNOTATE(name))                                                 \
    each(event, RecordEvent(EventCategory::kScheduleClosure, i))                                  \
    each(event_macro, TRACER_INSTANT(bench, "", TRACER_FLOW_OUT(i), TRACER_ARG("arg", i)))        \
    each(region, ScopedRegion region(EventCategory::kRunClosure, i))                              \
    each(region_macro, TRACER_SCOPE(bench, "", TRACER_FLOW_IN(i), TRACER_ARG("arg", i)))          \
    each(unique_region, ScopedRegion region(EventCategory::kCompute))                             \
    each(unique_region_macro, TRACER_SCOPE(bench, ""))                                            \
    each(named_region, ScopedRegion region(EventCategory::kCompute, name))                        \
    each(named_region_macro, TRACER_SCOPE(bench, "", TRACER_NAME(name)))                          \
    each(port_activity, Tracing::ScopedActivity region(Tracing::kCompute, i))                     \
    each(port_activity_macro, TRACER_SCOPE(bench, "", TRACER_ARG("arg", i)))                      \
    each(port_traceme, Tracing::TraceMe region(name))                                             \
    each(port_traceme_macro, TRACER_SCOPE(bench, "", TRACER_NAME(name)))                          \
    each(port_annotation, Tracing::ScopedAnnotation annotation(name))                             \
    each(port_annotation_macro, TRACER_ANNOTATE(name))                                            \
    each(phi, phi::RecordEvent region(name))                                                      \
    each(phi_macro, TRACER_SCOPE(bench, "", TRACER_NAME(name), TRACER_ARG("role", "kOrdinary")))  \
    each(phi_run_time, phi::RecordEvent region(name, attr, type, level))                          \
    each(phi_run_time_macro, TRACER_SCOPE(bench, "", TRACER_NAME(name),                           \
                                          TRACER_ARG("role", "kOrdinary"), TRACER_ARG("attr", attr)))
/* clang-format on */

/* The barrier stands for the region's work. */
#define DEFINE_LOOP(mode, ...)                    \
    static void loop_##mode(uint64_t regions)     \
    {                                             \
        for (uint64_t i = 1; i <= regions; i++) { \
            __VA_ARGS__;                          \
            __asm__ volatile("" ::: "memory");    \
        }                                         \
    }
MODES(DEFINE_LOOP)

#define LIST_LOOP(mode, ...) {#mode, loop_##mode},
static const struct {
    const char *name;
    void (*loop)(uint64_t regions);
} modes[] = {MODES(LIST_LOOP)};

int main(int argc, char **argv)
{
    const uint64_t regions = argc == 3 ? strtoull(argv[2], nullptr, 10) : 0;

    for (const auto &mode : modes) {
        if (regions && strcmp(mode.name, argv[1]) == 0) {
            say_and_wait("ready");
            const int64_t start = now_ns();
            mode.loop(regions);
            printf("%.2f\n", double(now_ns() - start) / double(regions));
            return 0;
        }
    }
    fputs("usage: hpp_cost MODE REGIONS\nmodes:", stderr);
    for (const auto &mode : modes)
        fprintf(stderr, " %s", mode.name);
    fputc('\n', stderr);
    return 2;
}
