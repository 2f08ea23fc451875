/* An OpenCL device whose kernels and copies appear on tracks of their own.
 * The launch is the out of a flow. The work is reported once it is done, with the device's times,
 * as that flow's in; so it takes the annotation and the step that were in force at the launch. */
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <algorithm>
#include <ctime>
#include <stdexcept>
#include <vector>

#include <tracer.h>

class Device
{
public:
    explicit Device(const char *source)
        : context_(FindDevice()), queue_(context_, CL_QUEUE_PROFILING_ENABLE),
          program_(context_, source, true)
    {
    }

    cl::Buffer Allocate(int floats)
    {
        return {context_, CL_MEM_READ_WRITE, static_cast<size_t>(floats) * sizeof(float)};
    }

    cl::Buffer Allocate(std::vector<float> contents)
    {
        return {context_, CL_MEM_COPY_HOST_PTR, SizeOf(contents), contents.data()};
    }

    template <class... Args>
    void Launch(const char *name, int columns, int rows, const Args &...args)
    {
        cl::Kernel kernel(program_, name);
        cl_uint index = 0;

        (kernel.setArg(index++, args), ...);
        Enqueue("kernels", name, [&](cl::Event *event) {
            const cl::NDRange range(static_cast<size_t>(columns), static_cast<size_t>(rows));

            queue_.enqueueNDRangeKernel(kernel, cl::NullRange, range, cl::NullRange, nullptr,
                                        event);
        });
    }

    /* A copy's vector must last until Finish(). */
    void Upload(const std::vector<float> &from, const cl::Buffer &to)
    {
        Enqueue("copies", "upload", [&](cl::Event *event) {
            queue_.enqueueWriteBuffer(to, CL_FALSE, 0, SizeOf(from), from.data(), nullptr, event);
        });
    }

    void Download(const cl::Buffer &from, std::vector<float> &to)
    {
        Enqueue("copies", "download", [&](cl::Event *event) {
            queue_.enqueueReadBuffer(from, CL_FALSE, 0, SizeOf(to), to.data(), nullptr, event);
        });
    }

    /* Waits for all that was launched, and reports it. */
    void Finish()
    {
        TRACER_SCOPE(opencl, "await device");

        queue_.finish();
        const int64_t offset = ClockOffset();
        for (const Work &work : pending_) {
            tracer_span span =
                TRACER_BEGIN(opencl, "work", TRACER_NAME(work.name), TRACER_FLOW_IN(work.flow),
                             TRACER_DEVICE("opencl:0", work.resource),
                             TRACER_TIME(TimeOf<CL_PROFILING_COMMAND_START>(work) + offset));
            TRACER_END(span, TRACER_TIME(TimeOf<CL_PROFILING_COMMAND_END>(work) + offset));
        }
        pending_.clear();
    }

private:
    struct Work {
        const char *resource;
        const char *name;
        uint64_t flow;
        int64_t enqueued; /* CLOCK_MONOTONIC, just before the call */
        cl::Event event;
    };

    static cl::Device FindDevice()
    {
        cl_uint count = 0;
        std::vector<cl::Platform> platforms;

        if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count)
            cl::Platform::get(&platforms);
        for (const cl::Platform &platform : platforms) {
            cl_device_id id = nullptr;

            if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &id, nullptr) == CL_SUCCESS)
                return cl::Device(id);
        }
        throw std::runtime_error("no OpenCL device; pocl-opencl-icd gives one without a GPU");
    }

    static size_t SizeOf(const std::vector<float> &floats)
    {
        return floats.size() * sizeof(float);
    }

    static int64_t Now()
    {
        timespec now{};

        clock_gettime(CLOCK_MONOTONIC, &now);
        return int64_t{now.tv_sec} * 1000000000 + now.tv_nsec;
    }

    template <cl_profiling_info Moment> static int64_t TimeOf(const Work &work)
    {
        return static_cast<int64_t>(work.event.getProfilingInfo<Moment>());
    }

    template <class Call> void Enqueue(const char *resource, const char *name, Call call)
    {
        if (!TRACER_ACTIVE(opencl))
            return call(nullptr);

        const uint64_t flow = tracer_unique_id();
        TRACER_SCOPE(opencl, "launch", TRACER_ARG("activity", name), TRACER_FLOW_OUT(flow));
        Work work{resource, name, flow, Now(), {}};

        call(&work.event);
        pending_.push_back(std::move(work));
    }

    /* What to add to the device's clock, which has an origin of its own, to get CLOCK_MONOTONIC.
     * The device stamps work as queued after we read our clock, so each gives a lower bound. The
     * highest is the closest, and with it no work starts before its launch or ends after Finish().
     * Taking it anew each time follows any drift between the clocks. */
    int64_t ClockOffset() const
    {
        int64_t offset = INT64_MIN;

        for (const Work &work : pending_)
            offset = std::max(offset, work.enqueued - TimeOf<CL_PROFILING_COMMAND_QUEUED>(work));
        return offset;
    }

    cl::Context context_;
    cl::CommandQueue queue_;
    cl::Program program_;
    std::vector<Work> pending_;
};
