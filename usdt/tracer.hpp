/* tracer.hpp: the tracing interfaces of TensorFlow and Paddle, on the sites of tracer.h.
 *
 * To port instrumented code, include this header and put `tracer::` before the namespace:
 *
 *     tracer::tsl::profiler::TraceMe trace([&] { return "step#n=" + std::to_string(n) + "#"; });
 *     tracer::tsl::tracing::ScopedRegion run(EventCategory::kRunClosure, closure.id);
 *     tracer::port::Tracing::ScopedAnnotation annotation("layer 1");
 *     tracer::phi::RecordEvent event("matmul", tracer::phi::TracerEventType::Operator);
 *
 * Until a tool looks, each costs a test and a branch, allocates nothing and calls no callable.
 * C++11 and later. docs/porting.md maps every name; the namespace `detail` is internal. */
#ifndef TRACER_HPP
#define TRACER_HPP

#include "tracer.h"

/* Or -Wshadow would object to each parameter below that is named like a global of the program. */
#if defined(__GNUC__) && !defined(TRACER_LINT_HEADER_)
#pragma GCC system_header
#endif

#include "tracer/phi.hpp"
#include "tracer/port.hpp"
#include "tracer/profiler.hpp"
#include "tracer/tracing.hpp"

namespace tracer
{
/* TensorFlow's own code spells these namespaces so. */
namespace tensorflow
{
namespace port = ::tracer::port;
namespace profiler = ::tracer::tsl::profiler;
namespace tracing = ::tracer::tsl::tracing;
} // namespace tensorflow
} // namespace tracer

#endif
