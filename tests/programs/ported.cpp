/* Uses every name of tracer.hpp, as ported code would. The argument picks one part. */
#include <cstdlib>
#include <map>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include <tracer.hpp>

#include "stage.h"

using namespace tracer::tsl::profiler;
using namespace tracer::tsl::tracing;
using tracer::phi::EventRole;
using tracer::phi::TracerEventType;
using tracer::port::Tracing;
using PhiEvent = tracer::phi::RecordEvent;

static_assert(GetNumEventCategories() == 3 && Tracing::kEventCategoryMax == 3, "");
static_assert(unsigned(EventCategory::kRunClosure) == 1 && Tracing::kCompute == 2, "");
static_assert(int(TracerEventType::UserDefined) == 7 && int(TracerEventType::NumTypes) == 17, "");
static_assert(int(EventRole::kSpecial) == 3 && tracer::phi::kDefaultTraceLevel == 4, "");
static_assert(GetTFTraceMeLevel(true) == kInfo && GetTFTraceMeLevel(false) == kVerbose, "");
static_assert(std::is_same<tracer::tensorflow::port::Tracing, Tracing>::value, "");
static_assert(std::is_nothrow_move_constructible<ScopedRegion>::value, "");
static_assert(!std::is_copy_constructible<ScopedRegion>::value, "");
static_assert(!std::is_copy_constructible<TraceMe>::value, "");
static_assert(!std::is_constructible<TraceMe, TraceMe &>::value, "");

static std::atomic<long> allocations;

__attribute__((noinline)) void *operator new(size_t size)
{
    allocations++;
    return malloc(size);
}

__attribute__((noinline)) void operator delete(void *memory) noexcept
{
    free(memory);
}

__attribute__((noinline)) void operator delete(void *memory, size_t) noexcept
{
    free(memory);
}

/* Hides a constant from the optimiser. */
template <class T> static T at_run_time(T value)
{
    const volatile T hidden = value;

    return hidden;
}

static void closures()
{
    EventCollector::SetCurrentThreadName("scheduler");
    RecordEvent(EventCategory::kScheduleClosure, 11);
    Tracing::RecordEvent(Tracing::kScheduleClosure, 12);
    RecordEvent(EventCategory::kScheduleClosure, 14);
    ScopedRegion(EventCategory::kScheduleClosure, "by name").IsEnabled();
    ScopedRegion(EventCategory::kScheduleClosure, 13).IsEnabled();
    std::thread([] {
        Tracing::RegisterCurrentThread("runner");
        {
            Tracing::ScopedActivity activity(Tracing::kRunClosure, 12);
        }
        RecordEvent(at_run_time(EventCategory::kRunClosure), 13);
        ScopedRegion(EventCategory::kRunClosure, std::string("by name")).IsEnabled();

        ScopedRegion run(EventCategory::kRunClosure, 11);
        ScopedRegion moved(std::move(run));
        ScopedRegion unique(EventCategory::kCompute);
        ScopedRegion named(EventCategory::kCompute, "a#b=c#");
        ScopedRegion numbered(EventCategory::kCompute, 11);
        ScopedRegion nothing(EventCategory::kNumCategories, 11);

        printf("enabled: %d %d\n", moved.IsEnabled(), nothing.IsEnabled());
    }).join();
}

static void traceme()
{
    const std::string text = "string#n=-1#";
    std::vector<TraceMe> kept;

    TraceMe("literal").Stop();
    TraceMe(text).Stop();
    TraceMe(tracer::StringPiece("piece of text", 5)).Stop();
    TraceMe(static_cast<const char *>(nullptr)).Stop();
    {
        Tracing::TraceMe old("port#old=1#");
    }
    TraceMe([] {
        return TraceMeEncode("encoded", {{"least", INT64_MIN}, {"most", UINT64_MAX}, {"zero", 0}});
    }).Stop();
    TraceMe([&] {
        return TraceMeEncode(TraceMeOp("op", "type"), {{"real", 0.1},
                                                       {"small", 0.1F},
                                                       {"yes", true},
                                                       {"level", kVerbose},
                                                       {"shape", std::string("[2,3]")}});
    }).Stop();

    TraceMe appended("appended#a=1#");
    appended.AppendMetadata([] { return TraceMeEncode({{"b", "two"}}); });
    appended.AppendMetadata("");
    kept.push_back(std::move(appended));
    kept[0].AppendMetadata([] { return TraceMeOpOverride("op", "type"); });
    kept[0].AppendMetadata("c=3");
    kept[0] = TraceMe("successor");
    kept[0].Stop();
    kept[0].Stop();
    kept[0].AppendMetadata("#late=1#");

    TraceMe step([] { return "step#step_num=7#"; });
    TraceMe::InstantActivity([] { return "instant#i=1#"; });
    const int64_t activity = TraceMe::ActivityStart("activity");
    std::thread(TraceMe::ActivityEnd, activity).join();
    TraceMe::ActivityEnd(0);
}

static void annotations()
{
    ScopedAnnotation outer("net");
    Tracing::ScopedAnnotation middle("layer");
    {
        ScopedAnnotation inner([] { return "unit " + std::to_string(3); });
        TRACER_SCOPE(gpu, "kernel", TRACER_DEVICE("gpu:0", "stream 1"));
    }
    TraceMe("host").Stop();
}

static void paddle()
{
    PhiEvent("default").End();
    PhiEvent(std::string("string"), TracerEventType::Operator, 1, EventRole::kInnerOp).End();
    PhiEvent("with attr", "an attr").End();
    PhiEvent(std::string("all"), std::string(), TracerEventType::Memcpy, 2, EventRole::kSpecial)
        .End();

    PhiEvent early("early", TracerEventType::Forward, 4, EventRole::kUniqueOp);
    early.End();
    early.End();
    for (int type = 0; type <= int(TracerEventType::NumTypes); type++)
        PhiEvent("typed", at_run_time(TracerEventType(type)));
}

static void levels()
{
    std::string called;

    for (int level : {0, 1, 2, 3, 4, 5, 8, 9, 10}) {
        const std::string digits = std::to_string(level);

        TraceMe region([&] { return called += " " + digits, "traceme " + digits; },
                       at_run_time(level));
        PhiEvent event("phi " + digits, TracerEventType::Operator, at_run_time(unsigned(level)));
    }
    TraceMe([&] { return called += " info", "info"; }, kInfo).Stop();
    TraceMe::InstantActivity([&] { return called += " five", "five"; }, 5);
    PhiEvent("default").End();
    printf("called:%s\nactive: %d %d\n", called.c_str(), TraceMe::Active(), TraceMe::Active(5));
}

static void idle()
{
    const char *text = "far too long for the buffer inside a std::string";
    const long before = allocations;
    int calls = 0;
    const auto callable = [&] { return calls++, std::string(text); };
    {
        RecordEvent(EventCategory::kScheduleClosure, 1);
        ScopedRegion named(EventCategory::kCompute, text);
        TraceMe plain(text);
        TraceMe made(callable);
        made.AppendMetadata(callable);
        TraceMe::ActivityEnd(TraceMe::ActivityStart(callable));
        TraceMe::InstantActivity(callable);
        ScopedAnnotation annotation(text);
        Tracing::ScopedAnnotation old_annotation(text);
        Tracing::TraceMe old(text);
        PhiEvent event(text);
        PhiEvent with_attr(text, text);
    }
    printf("%ld allocations, %d calls\n", allocations - before, calls);
}

static void queries()
{
    Tracing::Initialize();
    printf("active: %d %d %d %d\n", EventCollector::IsEnabled(), Tracing::IsActive(),
           PhiEvent::IsEnabled(), ScopedAnnotation::IsEnabled());
    printf("directory: %s %s\n", GetLogDir(), Tracing::LogDir());
    printf("ids: %d %d %d\n", GetUniqueArg() != Tracing::UniqueId(),
           GetArgForName(std::string("x")) == tracer_id_for_name("x"),
           TraceMe::NewActivityId() > 0);
    for (unsigned i = 0; i <= GetNumEventCategories(); i++)
        puts(GetEventCategoryName(EventCategory(i)));
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> parts = {
        {"closures", closures}, {"traceme", traceme}, {"annotations", annotations},
        {"paddle", paddle},     {"levels", levels},   {"idle", idle},
        {"queries", queries},
    };

    say_and_wait("ready");
    for (int i = 1; i < argc; i++)
        parts.at(argv[i])();
    return 0;
}
