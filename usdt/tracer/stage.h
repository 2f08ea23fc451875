/* How a thread that turns out to be hot comes by a slot to stage its events in.
 * The process maps one area and offers it; once the tracer has answered, threads take slots. */
#ifndef TRACER_STAGE_H
#define TRACER_STAGE_H

#include "mix.h"
#include "module.h"

#ifndef TRACER_LINT_HEADER_
#pragma GCC system_header
#endif

/* A private page that fork wipes, since a child inherits no area. */
struct tracer_home_ {
    struct tracer_area *area;  /* the process's, once the tracer has named it */
    struct tracer_area *offer; /* this module's */
};

/* tracer_this_thread_ is `epoch << 32 | slot` while the thread stages, and otherwise
 * `millisecond << 8 | events since then`, in 32 bits. */
enum {
    /* A direct event takes about 2 us, so this rate costs a thread about 1%. */
    TRACER_HOT_EVENTS_ = 128,
    TRACER_HOT_MS_ = 25,
    TRACER_QUICK_RETRIES_ = 2,
    TRACER_MAX_BACKOFF_ = 4, /* a pause of about a minute */
    TRACER_MAX_PAGE_ = 65536
};

/* Never 0, which is what a thread that does not stage has in its place. */
TRACER_INLINE_ tracer_u32 tracer_epoch_(const struct tracer_area *area)
{
    return TRACER_LOAD_(area->epoch) | 1;
}

/* The thread's slot, marked busy; or NULL if this event must go direct. */
TRACER_INLINE_ struct tracer_slot *tracer_enter_slot_(void)
{
    struct tracer_home_ *home = TRACER_ACQUIRE_(tracer_this_module_.home);
    struct tracer_area *area = TRACER_LIKELY_(home) ? TRACER_ACQUIRE_(home->area) : NULL;
    struct tracer_slot *slot;
    tracer_u64 state;

    if (TRACER_UNLIKELY_(!area || !TRACER_LOAD_(tracer_stage_word_.recording)))
        return NULL;
    state = TRACER_LOAD_(tracer_this_thread_);
    slot = &area->slots[state % TRACER_SLOTS];
    __asm__("" : "+r"(slot)); /* or compilers spend a register on each field's address */
    if (TRACER_UNLIKELY_(state >> 32 != tracer_epoch_(area) || TRACER_LOAD_(slot->busy)))
        return NULL;
    TRACER_STORE_(slot->busy, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return slot;
}

/* BPF cannot write an answer; so it answers in time, and says no by not returning until the coarse
 * clock has moved. Preemption can only turn a yes into a no. A no stalls the thread for two clock
 * ticks, so after a few the question is put ever more rarely. */
TRACER_INLINE_ tracer_bool_ tracer_ask_(const struct tracer_slot *about, tracer_u32 *refusals,
                                        tracer_u64 *ask_after)
{
    const tracer_u64 first_pause_ns = 250000000;
    tracer_u64 before = tracer_now_(TRACER_CLOCK_COARSE_), after;
    tracer_u32 count;

    if (before < TRACER_LOAD_(*ask_after))
        return 0;
    tracer_deliver_(TRACER_CALL_ASK, about, 0);
    after = tracer_now_(TRACER_CLOCK_COARSE_);
    if (after == before) {
        TRACER_STORE_(*refusals, 0);
        return TRACER_LOAD_(tracer_stage_word_.recording) != 0;
    }
    count = __atomic_fetch_add(refusals, 1, __ATOMIC_RELAXED);
    if (count >= TRACER_QUICK_RETRIES_) {
        tracer_u32 step = count - TRACER_QUICK_RETRIES_;

        step = step < TRACER_MAX_BACKOFF_ ? step : (tracer_u32)TRACER_MAX_BACKOFF_;
        TRACER_STORE_(*ask_after, after + (first_pause_ns << 2 * step));
    }
    return 0;
}

/* A seccomp filter may kill for a system call that the untraced program never makes, and may have
 * been installed a microsecond ago. BPF can see it. */
TRACER_INLINE_ tracer_bool_ tracer_may_call_(void)
{
    return tracer_ask_(NULL, &tracer_this_module_.refusals, &tracer_this_module_.ask_after);
}

/* A slot under this thread's id may be that of a dead thread, which the tracer has yet to free. */
TRACER_INLINE_ tracer_bool_ tracer_owns_(struct tracer_slot *slot)
{
    return tracer_ask_(slot, &slot->refusals, &slot->ask_after);
}

TRACER_INLINE_ void tracer_unmap_(void *memory, long size)
{
    tracer_syscall_(TRACER_SYS_MUNMAP_, (long)memory, size, 0, 0);
}

/* Maps memory and publishes it at `place`, unless another thread gets there first. */
TRACER_INLINE_ void tracer_map_once_(void **place, long size, long flags, long advice)
{
    const long read_write = 3, anonymous_unreserved = 0x4020;
    long mapped =
        tracer_syscall_(TRACER_SYS_MMAP_, 0, size, read_write, flags | anonymous_unreserved);
    void *none = NULL;

    if (mapped < 0)
        return;
    if (tracer_syscall_(TRACER_SYS_MADVISE_, mapped, size, advice, 0) != 0 ||
        !TRACER_SWAP_IF_(*place, none, (void *)mapped))
        tracer_unmap_((void *)mapped, size);
}

TRACER_INLINE_ void tracer_offer_(struct tracer_area *offer)
{
    TRACER_STORE_(offer->magic, TRACER_AREA_MAGIC);
    tracer_deliver_(TRACER_CALL_OFFER, offer, sizeof(*offer));
}

/* Takes the next step towards having the process's area, and returns it once there is one. */
TRACER_INLINE_ struct tracer_area *tracer_find_area_(void)
{
    const long shared = 1, unshared = 2, dont_fork = 10, wipe_on_fork = 18;
    struct tracer_area *area, *offer, *none = NULL;
    struct tracer_home_ *home;

    if (!TRACER_ACQUIRE_(tracer_this_module_.home))
        tracer_map_once_((void **)&tracer_this_module_.home, sizeof(*home), unshared, wipe_on_fork);
    home = TRACER_ACQUIRE_(tracer_this_module_.home);
    area = home ? TRACER_ACQUIRE_(home->area) : NULL;
    if (!home || area)
        return area;

    if (!TRACER_ACQUIRE_(home->offer))
        tracer_map_once_((void **)&home->offer, sizeof(*offer), shared, dont_fork);
    offer = TRACER_ACQUIRE_(home->offer);
    if (!offer)
        return NULL;
    area = (struct tracer_area *)(uintptr_t)TRACER_ACQUIRE_(offer->chosen);
    if (!area) {
        tracer_offer_(offer);
    } else if (TRACER_SWAP_IF_(home->area, none, area) && area != offer) {
        /* Another module's was chosen. Other threads may still be reading our first page. */
        tracer_unmap_((char *)offer + TRACER_MAX_PAGE_, (long)sizeof(*offer) - TRACER_MAX_PAGE_);
    }
    return area;
}

/* The slot that this thread has, from any module, or else a free one; -1 if there is none. */
TRACER_INLINE_ int tracer_take_slot_(struct tracer_area *area)
{
    tracer_u32 tid = (tracer_u32)tracer_syscall_(TRACER_SYS_GETTID_, 0, 0, 0, 0);
    int i;

    for (i = 0; i < TRACER_SLOTS; i++)
        if (TRACER_LOAD_(area->owners[i]) == tid)
            return tracer_owns_(&area->slots[i]) ? i : -1;
    for (i = 0; i < TRACER_SLOTS; i++) {
        tracer_u32 owner = TRACER_LOAD_(area->owners[i]);

        if (owner == 0 && TRACER_SWAP_IF_(area->owners[i], owner, tid)) {
            TRACER_STORE_(area->slots[i].token_base,
                          tracer_mix_(tracer_mix_(tid) + tracer_counter_()));
            return i;
        }
        if (owner == tid) /* taken by a signal handler just now */
            return i;
    }
    return -1;
}

/* Repeats an offer that has had no answer, which takes no system call and so no asking. */
TRACER_INLINE_ tracer_bool_ tracer_is_waiting_(void)
{
    struct tracer_home_ *home = TRACER_ACQUIRE_(tracer_this_module_.home);
    struct tracer_area *offer = home ? TRACER_ACQUIRE_(home->offer) : NULL;

    if (!offer || TRACER_LOAD_(home->area) || TRACER_LOAD_(offer->chosen))
        return 0;
    tracer_offer_(offer);
    return 1;
}

TRACER_SHARED_ void tracer_start_staging_(void)
{
    struct tracer_area *area =
        !tracer_is_waiting_() && tracer_may_call_() ? tracer_find_area_() : NULL;
    tracer_u32 epoch = area && TRACER_ACQUIRE_(area->epoch) ? tracer_epoch_(area) : 0;
    int slot = epoch ? tracer_take_slot_(area) : -1;

    if (slot < 0)
        return;
    /* BPF must know the slot, to send what is staged ahead of any direct event. */
    tracer_deliver_(TRACER_CALL_TAKE, &area->slots[slot], 0);
    TRACER_STORE_(tracer_this_thread_, (tracer_u64)epoch << 32 | (tracer_u32)slot);
}

/* Counts a direct event towards the thread's being hot. */
TRACER_INLINE_ void tracer_warm_(void)
{
    const tracer_u32 ms_mask = 0xffffff;
    struct tracer_home_ *home = TRACER_ACQUIRE_(tracer_this_module_.home);
    struct tracer_area *area = home ? TRACER_ACQUIRE_(home->area) : NULL;
    tracer_u64 state = TRACER_LOAD_(tracer_this_thread_);
    tracer_u32 now;

    if (area && state >> 32 == tracer_epoch_(area))
        return; /* it has a slot, which a probe that this one interrupted is using */
    now = (tracer_u32)(tracer_now_(TRACER_CLOCK_COARSE_) / 1000000) & ms_mask;
    if (state >> 32 || ((now - (state >> 8)) & ms_mask) > TRACER_HOT_MS_)
        state = (tracer_u64)now << 8;
    if ((++state & 0xff) < TRACER_HOT_EVENTS_ && !TRACER_LOAD_(tracer_eager_word_.recording)) {
        TRACER_STORE_(tracer_this_thread_, state);
        return;
    }
    TRACER_STORE_(tracer_this_thread_, (tracer_u64)now << 8);
    tracer_start_staging_();
}

#endif
