/* An EventCollector and an Engine that print their calls, for events in this program and in
 * plug-ins. Each argument is the path of a plug-in, which is this file built with -DPLUGIN. */
#include <dlfcn.h>

#include <tracer.hpp>

#include "stage.h"

using namespace tracer::tsl::tracing;
using tracer::port::Tracing;

static void make_events(const char *who)
{
    RecordEvent(EventCategory::kCompute, 1);
    RecordEvent(EventCategory::kRunClosure, 2);
    Tracing::ScopedActivity activity(Tracing::kCompute, 3);
    Tracing::ScopedAnnotation annotation(who);
    Tracing::TraceMe trace(who);
}

#ifdef PLUGIN
extern "C" __attribute__((visibility("default"))) void plugin_work()
{
    make_events("plugin");
}

extern "C" __attribute__((visibility("default"))) void plugin_remove_listeners()
{
    SetEventCollector(EventCategory::kCompute, nullptr);
    Tracing::RegisterEngine(nullptr);
}
#else
class Collector : public EventCollector
{
    void RecordEvent(tracer::uint64 arg) const override
    {
        printf(" event:%d", int(arg));
    }

    void StartRegion(tracer::uint64 arg) const override
    {
        printf(" start:%d", int(arg));
    }

    void StopRegion() const override
    {
        printf(" stop");
    }
};

class Engine : public Tracing::Engine
{
    template <class Base> struct Handle : Base {
        ~Handle() override
        {
            printf(" delete");
        }
    };

    Annotation *PushAnnotation(StringPiece name) override
    {
        printf(" push:%s", name.ToString().c_str());
        return new Handle<Annotation>;
    }

    Tracer *StartTracing(StringPiece label) override
    {
        printf(" trace:%s", label.ToString().c_str());
        return label == "plugin" ? nullptr : new Handle<Tracer>;
    }
};

static void call(void *plugin, const char *function)
{
    reinterpret_cast<void (*)()>(dlsym(plugin, function))();
}

int main(int argc, char **argv)
{
    void *early = argc > 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    Collector collector;
    Engine engine;

    SetEventCollector(EventCategory::kCompute, &collector);
    Tracing::RegisterEngine(&engine);
    void *late = argc > 2 ? dlopen(argv[2], RTLD_NOW) : nullptr;

    say_and_wait("ready");
    printf("main:");
    make_events("main");
    if (early && late) {
        printf("\nearly:");
        call(early, "plugin_work");
        printf("\nlate:");
        call(late, "plugin_work");
        call(late, "plugin_remove_listeners");
        dlclose(late);
        printf("\nunloaded: %d\nremoved:", !dlopen(argv[2], RTLD_NOW | RTLD_NOLOAD));
        call(early, "plugin_work");
        make_events("main");
    }
    say("");
    return 0;
}
#endif
