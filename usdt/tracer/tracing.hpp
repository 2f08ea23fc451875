/* tracer::tsl::tracing: closures that are scheduled and run, and computations.
 * A schedule and a run with the same arg are joined by a flow. */
#ifndef TRACER_TRACING_HPP
#define TRACER_TRACING_HPP

#include <cstdlib>

#include "hooks.hpp"
#include "string_piece.hpp"

namespace tracer
{
namespace tsl
{

using ::tracer::StringPiece;
using ::tracer::uint64;

namespace tracing
{

/* Their categories are schedule_closure, run_closure and compute. */
enum struct EventCategory : unsigned {
    kScheduleClosure,
    kRunClosure,
    kCompute,
    kNumCategories
};

constexpr unsigned GetNumEventCategories()
{
    return static_cast<unsigned>(EventCategory::kNumCategories);
}

inline const char *GetEventCategoryName(EventCategory category)
{
    return category == EventCategory::kScheduleClosure ? "ScheduleClosure"
           : category == EventCategory::kRunClosure    ? "RunClosure"
           : category == EventCategory::kCompute       ? "Compute"
                                                       : "Unknown";
}

/* A program's own listener. It is called while the tracer records, whatever the mask says. */
class EventCollector
{
public:
    virtual ~EventCollector() = default;
    virtual void RecordEvent(uint64 arg) const = 0;
    virtual void StartRegion(uint64 arg) const = 0;
    virtual void StopRegion() const = 0;

    TRACER_MEMBER_ static void SetCurrentThreadName(const char *name)
    {
        tracer_name_thread(name);
    }

    TRACER_MEMBER_ static bool IsEnabled()
    {
        return tracer_active();
    }
};

/* For the whole process. The collector must outlive the regions that it starts. */
TRACER_MEMBER_ void SetEventCollector(EventCategory category, const EventCollector *collector)
{
    static_assert(detail::kFirstCollectorHook + GetNumEventCategories() == detail::kEngineHook,
                  "each category has a hook");
    if (category < EventCategory::kNumCategories)
        detail::set_hook(detail::kFirstCollectorHook + static_cast<unsigned>(category), collector);
}

/* Null unless the tracer is recording. */
TRACER_MEMBER_ const EventCollector *GetEventCollector(EventCategory category)
{
    if (!EventCollector::IsEnabled() || category >= EventCategory::kNumCategories)
        return nullptr;
    return static_cast<const EventCollector *>(
        detail::hook(detail::kFirstCollectorHook + static_cast<unsigned>(category)));
}

TRACER_MEMBER_ uint64 GetUniqueArg()
{
    return tracer_unique_id();
}

TRACER_MEMBER_ uint64 GetArgForName(StringPiece name)
{
    return tracer_id_for_name(name);
}

/* Where the tracer puts a capture unless it is told otherwise. */
inline const char *GetLogDir()
{
    const char *directory = std::getenv("TRACER_LOG_DIR");

    return directory && *directory ? directory : ".";
}

} // namespace tracing
} // namespace tsl

namespace detail
{

using tsl::tracing::EventCategory;
using tsl::tracing::EventCollector;

/* The three categories' sites. A schedule has `out` among its options, and a run has `in`. */
#define TRACER_BY_CATEGORY_(which, kind, out, in, ...)                                            \
    ((which) == EventCategory::kScheduleClosure                                                   \
         ? TRACER_TSL_("schedule_closure", kind, "ScheduleClosure", TRACER_LIST_ out __VA_ARGS__) \
     : (which) == EventCategory::kRunClosure                                                      \
         ? TRACER_TSL_("run_closure", kind, "RunClosure", TRACER_LIST_ in __VA_ARGS__)            \
     : (which) == EventCategory::kCompute ? TRACER_TSL_("compute", kind, "Compute", __VA_ARGS__)  \
                                          : 0)
#define TRACER_LIST_(...) __VA_ARGS__
#define TRACER_TSL_(category, kind, name, ...) \
    TRACER_GATED_(category, kind, TRACER_DEFAULT_LEVEL, true, name, __VA_ARGS__)

struct StartedRegion {
    tracer_u64 token;
    const EventCollector *collector;
};

TRACER_OUTLINE_ void record_event(EventCategory category, uint64 arg)
{
    (void)TRACER_BY_CATEGORY_(category, TRACER_KIND_INSTANT, (TRACER_FLOW_OUT(arg), ),
                              (TRACER_FLOW_IN(arg), ), TRACER_ARG("arg", arg), );
    if (const EventCollector *collector = GetEventCollector(category))
        collector->RecordEvent(arg);
}

/* The collector goes first, so that no region is left open if it throws. */
TRACER_OUTLINE_ StartedRegion start_region(EventCategory category, uint64 arg)
{
    const EventCollector *collector = GetEventCollector(category);

    if (collector)
        collector->StartRegion(arg);
    return {TRACER_BY_CATEGORY_(category, TRACER_KIND_BEGIN, (TRACER_FLOW_OUT(arg), ),
                                (TRACER_FLOW_IN(arg), ), TRACER_ARG("arg", arg), ),
            collector};
}

/* Nothing else can have a unique arg, so only a collector has a use for one. */
TRACER_OUTLINE_ StartedRegion start_unique_region(EventCategory category)
{
    const EventCollector *collector = GetEventCollector(category);

    if (collector)
        collector->StartRegion(tracer_unique_id());
    return {TRACER_BY_CATEGORY_(category, TRACER_KIND_BEGIN, (), (), ), collector};
}

TRACER_OUTLINE_ StartedRegion start_named_region(EventCategory category, StringPiece name)
{
    const EventCollector *collector = GetEventCollector(category);

    if (collector)
        collector->StartRegion(tracer_id_for_name(name));
    return {TRACER_BY_CATEGORY_(category, TRACER_KIND_BEGIN,
                                (TRACER_FLOW_OUT(tracer_id_for_name(name)), ),
                                (TRACER_FLOW_IN(tracer_id_for_name(name)), ), TRACER_NAME(name), ),
            collector};
}

} // namespace detail

namespace tsl
{
namespace tracing
{

/* An instant. */
TRACER_MEMBER_ void RecordEvent(EventCategory category, uint64 arg)
{
    if (detail::is_watched())
        detail::record_event(category, arg);
}

/* A region, for the life of this object. */
class ScopedRegion
{
public:
    TRACER_MEMBER_ ScopedRegion(EventCategory category, uint64 arg)
    {
        if (detail::is_watched())
            Open(detail::start_region(category, arg));
    }

    /* As with GetUniqueArg(). */
    TRACER_MEMBER_ explicit ScopedRegion(EventCategory category)
    {
        if (detail::is_watched())
            Open(detail::start_unique_region(category));
    }

    /* As with GetArgForName(name), and the region has that name. */
    TRACER_MEMBER_ ScopedRegion(EventCategory category, StringPiece name)
    {
        if (detail::is_watched())
            Open(detail::start_named_region(category, name));
    }

    TRACER_MEMBER_ ScopedRegion(ScopedRegion &&other) noexcept
        : span_(other.span_.release()), collector_(other.collector_)
    {
        other.collector_ = nullptr;
    }

    TRACER_MEMBER_ ~ScopedRegion()
    {
        span_.end();
        if (detail::rarely(collector_ != nullptr) && EventCollector::IsEnabled())
            collector_->StopRegion();
    }

    /* Whether a probe or a collector saw it begin. */
    TRACER_MEMBER_ bool IsEnabled() const
    {
        return span_.token() != 0 || collector_ != nullptr;
    }

private:
    TRACER_MEMBER_ void Open(detail::StartedRegion started)
    {
        span_.open(started.token);
        collector_ = started.collector;
    }

    detail::Span span_;
    const EventCollector *collector_ = nullptr;
};

} // namespace tracing
} // namespace tsl
} // namespace tracer

#endif
