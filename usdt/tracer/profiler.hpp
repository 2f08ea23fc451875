/* tracer::tsl::profiler: TraceMe, whose category is traceme, and ScopedAnnotation.
 * A name is text, or a callable that returns text and runs only if the event is on. */
#ifndef TRACER_PROFILER_HPP
#define TRACER_PROFILER_HPP

#include <memory>

#include "encode.hpp"
#include "gate.hpp"

namespace tracer
{
namespace detail
{

TRACER_OUTLINE_ tracer_u64 start_activity(bool wanted, StringPiece name)
{
    return TRACER_GATED_("traceme", TRACER_KIND_BEGIN, 0, wanted, "TraceMe",
                         TRACER_PACKED_NAME_(name), );
}

TRACER_OUTLINE_ void mark_activity(bool wanted, StringPiece name)
{
    (void)TRACER_GATED_("traceme", TRACER_KIND_INSTANT, 0, wanted, "TraceMe",
                        TRACER_PACKED_NAME_(name), );
}

/* Takes `metadata`. */
TRACER_OUTLINE_ void end_activity(tracer_u64 token, std::string *metadata) noexcept
{
    const std::unique_ptr<std::string> owner(metadata);
    tracer_span span = tracer_span_(token);

    TRACER_END(span, TRACER_PACKED_NAME_(*metadata));
}

/* Both are #key=value,...#, though `more` may lack its marks. Returns `metadata`, or a new one. */
inline std::string *append_metadata(std::string *metadata, StringPiece more)
{
    const char *first = more.begin();
    const char *last = more.end();

    first += first != last && *first == '#';
    last -= first != last && last[-1] == '#';
    if (first == last)
        return metadata;

    std::string pairs(static_cast<std::size_t>(last - first) + 2, '#');
    std::copy(first, last, &pairs[1]);
    if (!metadata)
        return new std::string(std::move(pairs));
    pairs.front() = ',';
    return &metadata->replace(metadata->size() - 1, 1, pairs);
}

TRACER_OUTLINE_ tracer_u64 start_annotation(StringPiece text)
{
    return TRACER_ANNOTATE_(text);
}

} // namespace detail

namespace tsl
{
namespace profiler
{

enum TraceMeLevel {
    kCritical = 1,
    kInfo = 2,
    kVerbose = 3
};

constexpr int GetTFTraceMeLevel(bool is_expensive)
{
    return is_expensive ? kInfo : kVerbose;
}

/* A region, until Stop() or the object's end. A name spelt name#key=value,...# has arguments. */
class TraceMe
{
public:
    template <class Name, class = detail::if_name<Name>>
    TRACER_MEMBER_ explicit TraceMe(Name &&name, int level = 1)
        : span_(Start(std::forward<Name>(name), level))
    {
    }

    TRACER_MEMBER_ TraceMe(TraceMe &&other) noexcept
    {
        Take(other);
    }

    TRACER_MEMBER_ TraceMe &operator=(TraceMe &&other) noexcept
    {
        if (this != &other) {
            Stop();
            Take(other);
        }
        return *this;
    }

    TRACER_MEMBER_ ~TraceMe()
    {
        Stop();
    }

    /* Only the first call counts. */
    TRACER_MEMBER_ void Stop() noexcept
    {
        if (!detail::rarely(span_.token() != 0))
            return;
        if (metadata_)
            detail::end_activity(span_.release(), metadata_);
        metadata_ = nullptr;
        span_.end();
    }

    /* More arguments, spelt #key=value,...#. */
    template <class Metadata, class = detail::if_name<Metadata>>
    TRACER_MEMBER_ void AppendMetadata(Metadata &&metadata)
    {
        if (detail::rarely(span_.token() != 0) && detail::is_watched())
            metadata_ = detail::append_metadata(metadata_,
                                                detail::text_of(std::forward<Metadata>(metadata)));
    }

    /* A region without an object. Any thread may give the result, 0 if off, to ActivityEnd. */
    template <class Name, class = detail::if_name<Name>>
    TRACER_MEMBER_ static std::int64_t ActivityStart(Name &&name, int level = 1)
    {
        return static_cast<std::int64_t>(Start(std::forward<Name>(name), level));
    }

    TRACER_MEMBER_ static void ActivityEnd(std::int64_t activity_id)
    {
        detail::Span(static_cast<tracer_u64>(activity_id)).end();
    }

    template <class Name, class = detail::if_name<Name>>
    TRACER_MEMBER_ static void InstantActivity(Name &&name, int level = 1)
    {
        if (Active(level))
            detail::mark_activity(detail::level_is_on(level),
                                  detail::text_of(std::forward<Name>(name)));
    }

    /* Whether a TraceMe of this level would be on. */
    TRACER_MEMBER_ static bool Active(int level = 1)
    {
        return detail::is_watched() &&
               detail::is_on(TRACER_ACTIVE(traceme) && detail::level_is_on(level));
    }

    /* A positive id, for use in metadata. */
    TRACER_MEMBER_ static std::int64_t NewActivityId()
    {
        return static_cast<std::int64_t>(tracer_unique_id() >> 1 | 1);
    }

private:
    template <class Name> TRACER_MEMBER_ static tracer_u64 Start(Name &&name, int level)
    {
        return Active(level) ? detail::start_activity(detail::level_is_on(level),
                                                      detail::text_of(std::forward<Name>(name)))
                             : 0;
    }

    TRACER_MEMBER_ void Take(TraceMe &other) noexcept
    {
        span_.open(other.span_.release());
        metadata_ = other.metadata_;
        other.metadata_ = nullptr;
    }

    detail::Span span_;
    /* Owned. No unique_ptr: only an open region has any, so one test does for both. */
    std::string *metadata_ = nullptr;
};

/* Names the device work that is begun, or handed off, during the life of this object. */
class ScopedAnnotation
{
public:
    template <class Name, class = detail::if_name<Name>>
    TRACER_MEMBER_ explicit ScopedAnnotation(Name &&name)
        : span_(IsEnabled() ? detail::start_annotation(detail::text_of(std::forward<Name>(name)))
                            : 0)
    {
    }

    TRACER_MEMBER_ ScopedAnnotation(ScopedAnnotation &&) = default;
    TRACER_MEMBER_ ~ScopedAnnotation() = default;

    TRACER_MEMBER_ static bool IsEnabled()
    {
        return detail::is_watched();
    }

private:
    detail::Span span_;
};

} // namespace profiler
} // namespace tsl
} // namespace tracer

#endif
