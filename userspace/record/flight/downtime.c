#include "record/flight/downtime.h"

#include <sys/param.h>

void downtime_add(struct downtime *downtime, const struct capture_wait *wait)
{
    array_push(&downtime->recent, (struct downtime_wait){wait->off, downtime->total});
    downtime->total.blocked += wait->woken - wait->off;
    downtime->total.runnable += wait->on - wait->woken;
}

static size_t count_before(const struct downtime *downtime, uint64_t time)
{
    size_t low = 0;
    size_t high = downtime->recent.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (downtime->recent.items[middle].off < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct downtime_sum sum_before(const struct downtime *downtime, size_t index)
{
    return index < downtime->recent.count ? downtime->recent.items[index].before : downtime->total;
}

struct downtime_sum downtime_before(const struct downtime *downtime, uint64_t time)
{
    return sum_before(downtime, count_before(downtime, time));
}

void downtime_settle(struct downtime *downtime, uint64_t time)
{
    size_t settled = count_before(downtime, time);

    downtime->recent.count -= settled;
    if (downtime->recent.count == 0)
        array_free(&downtime->recent);
    else
        memmove(downtime->recent.items, downtime->recent.items + settled,
                downtime->recent.count * sizeof(struct downtime_wait));
}

static void write_sum(struct capture_writer *writer, uint32_t thread, uint64_t time,
                      struct downtime_sum from, struct downtime_sum to)
{
    struct capture_wait wait = {.thread = thread, .state = CAPTURE_WAIT_SUMMED, .off = time};

    wait.woken = wait.off + to.blocked - MIN(from.blocked, to.blocked);
    wait.on = wait.woken + to.runnable - MIN(from.runnable, to.runnable);
    if (wait.on > wait.off)
        capture_write_wait(writer, &wait);
}

void downtime_write_settled(const struct downtime *downtime, struct capture_writer *writer,
                            uint32_t thread, uint64_t time, struct downtime_sum from,
                            const struct downtime_sum *to)
{
    struct downtime_sum end = sum_before(downtime, 0);

    if (to)
        end = (struct downtime_sum){MIN(to->blocked, end.blocked), MIN(to->runnable, end.runnable)};
    write_sum(writer, thread, time, from, end);
}

void downtime_write_recent(const struct downtime *downtime, struct capture_writer *writer,
                           uint32_t thread)
{
    for (size_t i = 0; i < downtime->recent.count; i++)
        write_sum(writer, thread, downtime->recent.items[i].off, sum_before(downtime, i),
                  sum_before(downtime, i + 1));
}
