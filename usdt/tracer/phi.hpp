/* tracer::phi: Paddle's RecordEvent.
 * The event's type is its category, spelt as Paddle spells it; `role` and `attr` are arguments. */
#ifndef TRACER_PHI_HPP
#define TRACER_PHI_HPP

#include "gate.hpp"
#include "string_piece.hpp"

/* In Paddle's order, so that the numbers agree. */
/* clang-format off */
#define TRACER_PHI_TYPES_(each)                                                                   \
    each(Operator) each(Dataloader) each(ProfileStep) each(CudaRuntime) each(Kernel) each(Memcpy) \
    each(Memset) each(UserDefined) each(OperatorInner) each(Forward) each(Backward)               \
    each(Optimization) each(Communication) each(PythonOp) each(PythonUserDefined)                 \
    each(DygraphKernelLaunch) each(StaticKernelLaunch)
/* clang-format on */

namespace tracer
{
namespace phi
{

#define TRACER_PHI_ENUMERATOR_(type) type,
enum class TracerEventType {
    TRACER_PHI_TYPES_(TRACER_PHI_ENUMERATOR_) NumTypes
};

enum class EventRole {
    kOrdinary,
    kInnerOp,
    kUniqueOp,
    kSpecial
};

constexpr std::uint32_t kDefaultTraceLevel = TRACER_DEFAULT_LEVEL;

} // namespace phi

namespace detail
{

TRACER_MEMBER_ StringPiece name_of(phi::EventRole role)
{
    return role == phi::EventRole::kInnerOp    ? "kInnerOp"
           : role == phi::EventRole::kUniqueOp ? "kUniqueOp"
           : role == phi::EventRole::kSpecial  ? "kSpecial"
                                               : "kOrdinary";
}

/* A function for each type, so that an optimised module has only the categories that it uses. */
using StartEvent = tracer_u64 (*)(bool, StringPiece, const StringPiece *, phi::EventRole);

#define TRACER_PHI_SITE_(type, ...)                                                     \
    TRACER_GATED_(type, TRACER_KIND_BEGIN, 0, wanted, "RecordEvent", TRACER_NAME(name), \
                  TRACER_ARG("role", name_of(role)), __VA_ARGS__)
#define TRACER_PHI_START_(type)                                                           \
    TRACER_OUTLINE_ tracer_u64 start_##type(bool wanted, StringPiece name,                \
                                            const StringPiece *attr, phi::EventRole role) \
    {                                                                                     \
        return attr ? TRACER_PHI_SITE_(#type, TRACER_ARG("attr", *attr), )                \
                    : TRACER_PHI_SITE_(#type, );                                          \
    }
TRACER_PHI_TYPES_(TRACER_PHI_START_)

#define TRACER_PHI_CASE_(type)       \
    case phi::TracerEventType::type: \
        return start_##type;

/* A number that is no type counts as the default one. */
TRACER_MEMBER_ StartEvent find_start(phi::TracerEventType type)
{
    switch (type) {
        TRACER_PHI_TYPES_(TRACER_PHI_CASE_)
    case phi::TracerEventType::NumTypes:
    default:
        return start_UserDefined;
    }
}

TRACER_OUTLINE_ StartEvent find_run_time_start(phi::TracerEventType type)
{
    return find_start(type);
}

TRACER_MEMBER_ tracer_u64 start_event(StringPiece name, const StringPiece *attr,
                                      phi::TracerEventType type, std::uint32_t level,
                                      phi::EventRole role)
{
    const StartEvent start =
        TRACER_IS_CONSTANT_(type) ? find_start(type) : find_run_time_start(type);

    return start(level_is_on(level), name, attr, role);
}

} // namespace detail

namespace phi
{

/* A region, until End() or the object's end. Its text is copied as it begins. */
class RecordEvent
{
public:
    TRACER_MEMBER_ static bool IsEnabled()
    {
        return tracer_active();
    }

    TRACER_MEMBER_ explicit RecordEvent(StringPiece name,
                                        TracerEventType type = TracerEventType::UserDefined,
                                        std::uint32_t level = kDefaultTraceLevel,
                                        EventRole role = EventRole::kOrdinary)
    {
        if (detail::is_watched())
            span_.open(detail::start_event(name, nullptr, type, level, role));
    }

    TRACER_MEMBER_ RecordEvent(StringPiece name, StringPiece attr,
                               TracerEventType type = TracerEventType::UserDefined,
                               std::uint32_t level = kDefaultTraceLevel,
                               EventRole role = EventRole::kOrdinary)
    {
        if (detail::is_watched()) {
            const StringPiece stored = attr; /* so that only this branch needs it in memory */

            span_.open(detail::start_event(name, &stored, type, level, role));
        }
    }

    TRACER_MEMBER_ RecordEvent(RecordEvent &&) = default;
    TRACER_MEMBER_ ~RecordEvent() = default;

    /* Only the first call counts. */
    TRACER_MEMBER_ void End()
    {
        span_.end();
    }

private:
    detail::Span span_;
};

} // namespace phi
} // namespace tracer

#endif
