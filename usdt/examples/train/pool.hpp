/* Threads that run closures, traced as TensorFlow's own pool is.
 * The schedule and the run share an arg, so an arrow joins them and carries the step across. */
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include <tracer.hpp>

class Pool
{
    using EventCategory = tracer::tsl::tracing::EventCategory;

public:
    explicit Pool(int threads)
    {
        for (int i = 0; i < threads; i++)
            threads_.emplace_back(&Pool::Work, this, i);
    }

    /* Runs what is still scheduled. */
    ~Pool()
    {
        for (size_t i = 0; i < threads_.size(); i++)
            Push({});
        for (std::thread &thread : threads_)
            thread.join();
    }

    std::future<void> Schedule(std::function<void()> closure)
    {
        Task task{std::packaged_task<void()>(std::move(closure)),
                  tracer::tsl::tracing::GetUniqueArg()};
        std::future<void> done = task.closure.get_future();

        tracer::tsl::tracing::RecordEvent(EventCategory::kScheduleClosure, task.id);
        Push(std::move(task));
        return done;
    }

private:
    struct Task {
        std::packaged_task<void()> closure; /* none tells a thread to leave */
        uint64_t id;
    };

    void Push(Task task)
    {
        const std::lock_guard<std::mutex> lock(mutex_);

        tasks_.push_back(std::move(task));
        has_tasks_.notify_one();
    }

    Task Pop()
    {
        std::unique_lock<std::mutex> lock(mutex_);

        has_tasks_.wait(lock, [this] { return !tasks_.empty(); });
        Task task = std::move(tasks_.front());
        tasks_.pop_front();
        return task;
    }

    void Work(int number)
    {
        tracer_name_thread("loader " + std::to_string(number));
        for (Task task = Pop(); task.closure.valid(); task = Pop()) {
            const tracer::tsl::tracing::ScopedRegion run(EventCategory::kRunClosure, task.id);

            task.closure();
        }
    }

    std::mutex mutex_;
    std::condition_variable has_tasks_;
    std::deque<Task> tasks_;
    std::vector<std::thread> threads_;
};
