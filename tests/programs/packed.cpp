// One slow region whose name carries its arguments.
#include <tracer.hpp>
#include <unistd.h>

int main()
{
    tracer::tsl::profiler::TraceMe region("load#ms=30#");
    usleep(30000);
}
