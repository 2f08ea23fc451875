/* tracer::port::Tracing: TensorFlow's interface of 2015, on tsl::tracing and tsl::profiler.
 * Its StepStatsCollector has no counterpart here: the tracer does that job from outside. */
#ifndef TRACER_PORT_HPP
#define TRACER_PORT_HPP

#include "profiler.hpp"
#include "tracing.hpp"

namespace tracer
{
namespace detail
{

TRACER_OUTLINE_ tracer_u64 start_critical_activity(StringPiece name)
{
    return start_activity(true, name);
}

} // namespace detail

namespace port
{

using ::tracer::StringPiece;
using ::tracer::uint64;

class Tracing
{
public:
    enum EventCategory {
        kScheduleClosure,
        kRunClosure,
        kCompute,
        kEventCategoryMax
    };

    class Engine;
    class ScopedActivity;
    class ScopedAnnotation;
    class TraceMe;

    /* There is nothing to initialise. */
    static void Initialize()
    {
    }

    static const char *LogDir()
    {
        return tsl::tracing::GetLogDir();
    }

    TRACER_MEMBER_ static uint64 UniqueId()
    {
        return tsl::tracing::GetUniqueArg();
    }

    TRACER_MEMBER_ static bool IsActive()
    {
        return tracer_active();
    }

    TRACER_MEMBER_ static void RegisterCurrentThread(const char *name)
    {
        tracer_name_thread(name);
    }

    TRACER_MEMBER_ static void RecordEvent(EventCategory category, uint64 arg)
    {
        tsl::tracing::RecordEvent(static_cast<tsl::tracing::EventCategory>(category), arg);
    }

    /* For the whole process; null removes it. The caller keeps it. */
    TRACER_MEMBER_ static void RegisterEngine(Engine *engine)
    {
        detail::set_hook(detail::kEngineHook, engine);
    }

private:
    template <class Handle> class Engaged;
};

/* A program's own collector. It is called while it is registered, traced or not. */
class Tracing::Engine
{
public:
    using StringPiece = ::tracer::StringPiece;

    /* Deleting one of these ends what it stands for. */
    class Annotation
    {
    public:
        virtual ~Annotation() = default;
    };

    class Tracer
    {
    public:
        virtual ~Tracer() = default;
    };

    virtual ~Engine() = default;

private:
    friend class Tracing::ScopedAnnotation;
    friend class Tracing::TraceMe;

    /* Either may return null. */
    virtual Annotation *PushAnnotation(StringPiece name) = 0;
    virtual Tracer *StartTracing(StringPiece label) = 0;
};

/* A span beside what the Engine returned, with one branch for both while neither is wanted. */
template <class Handle> class Tracing::Engaged
{
public:
    TRACER_MEMBER_ Engaged(StringPiece name, Handle *(Engine::*call)(StringPiece),
                           tracer_u64 (*start)(StringPiece))
    {
        const void *engine = detail::hook(detail::kEngineHook);

        if (!detail::rarely((reinterpret_cast<uintptr_t>(engine) | detail::watchers()) != 0))
            return;
        if (engine)
            handle_ = (static_cast<Engine *>(const_cast<void *>(engine))->*call)(
                {name.data(), name.size()});
        span_.open(start(name));
    }

    TRACER_MEMBER_ Engaged(Engaged &&other) noexcept
        : span_(other.span_.release()), handle_(other.handle_)
    {
        other.handle_ = nullptr;
    }

    TRACER_MEMBER_ ~Engaged()
    {
        span_.end();
        if (detail::rarely(handle_ != nullptr))
            delete handle_;
    }

private:
    detail::Span span_;
    Handle *handle_ = nullptr;
};

class Tracing::ScopedActivity
{
public:
    TRACER_MEMBER_ explicit ScopedActivity(EventCategory category, uint64 arg)
        : region_(static_cast<tsl::tracing::EventCategory>(category), arg)
    {
    }

    TRACER_MEMBER_ ~ScopedActivity() = default;

private:
    tsl::tracing::ScopedRegion region_;
};

class Tracing::ScopedAnnotation
{
public:
    TRACER_MEMBER_ explicit ScopedAnnotation(StringPiece name)
        : engaged_(name, &Engine::PushAnnotation, detail::start_annotation)
    {
    }

    TRACER_MEMBER_ ScopedAnnotation(ScopedAnnotation &&) = default;
    TRACER_MEMBER_ ~ScopedAnnotation() = default;

private:
    Engaged<Engine::Annotation> engaged_;
};

class Tracing::TraceMe
{
public:
    TRACER_MEMBER_ explicit TraceMe(StringPiece name)
        : engaged_(name, &Engine::StartTracing, detail::start_critical_activity)
    {
    }

    TRACER_MEMBER_ TraceMe(TraceMe &&) = default;
    TRACER_MEMBER_ ~TraceMe() = default;

private:
    Engaged<Engine::Tracer> engaged_;
};

} // namespace port
} // namespace tracer

#endif
