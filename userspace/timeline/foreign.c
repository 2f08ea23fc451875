#include "timeline/foreign.h"

#include <sys/param.h>

#include "timeline/values.h"

enum {
    MAX_DEPTH = 4096,
    MAX_BYTES = 16 * 1024 * 1024, /* held by all threads together */
};

static void release(struct draft *draft, struct foreign_begin *begin)
{
    draft->foreign_bytes -= sizeof(*begin) + begin->held.capacity;
    held_free(&begin->held);
}

/* Leaves only the outermost `count` open. */
static void abandon(struct foreign *foreign, struct draft *draft, size_t count, uint64_t time)
{
    while (foreign->open.count > count) {
        struct foreign_begin *inner = &foreign->open.items[--foreign->open.count];

        draft_add_unfinished(draft, &inner->held.moment, MIN(time, inner->doubt));
        release(draft, inner);
    }
}

static void abandon_doubted(struct foreign *foreign, struct draft *draft)
{
    size_t count = foreign->open.count;

    while (count && foreign->open.items[count - 1].doubt != NEVER)
        count--;
    abandon(foreign, draft, count, NEVER);
}

static bool find_name(const struct moment *moment, struct capture_value *name)
{
    struct values values;

    values_load(&values, moment->site, moment->values);

    const struct capture_value *found = values_find(&values, moment->site, TRACER_ROLE_NAME);
    if (found)
        *name = *found;
    return found;
}

static bool has_other_name(const struct moment *begin, const struct capture_value *name)
{
    struct capture_value own;

    return find_name(begin, &own) && (own.bits != name->bits || !text_equal(own.text, name->text));
}

/* Returns the depth, from 1, of the innermost open begin of the site's pair, or 0. */
static size_t find(const struct foreign *foreign, const struct site *site,
                   const struct capture_value *name)
{
    for (size_t depth = foreign->open.count; depth; depth--) {
        const struct moment *begin = &foreign->open.items[depth - 1].held.moment;

        if (begin->site->pair == site->pair && begin->site->category.id == site->category.id &&
            !(name && has_other_name(begin, name)))
            return depth;
    }
    return 0;
}

void foreign_begin(struct foreign *foreign, struct draft *draft, const struct moment *begin)
{
    abandon_doubted(foreign, draft);
    if (begin->site->kind != CAPTURE_SITE_PAIR_RECURSIVE_BEGIN) {
        size_t predecessor = find(foreign, begin->site, NULL);

        if (predecessor)
            abandon(foreign, draft, predecessor - 1, begin->time);
    }
    /* Dropping only the newest would hand its end to the begin round it. */
    if (foreign->open.count == MAX_DEPTH || draft->foreign_bytes > MAX_BYTES)
        abandon(foreign, draft, 0, begin->time);
    array_push(&foreign->open, (struct foreign_begin){.doubt = NEVER});

    struct foreign_begin *added = &foreign->open.items[foreign->open.count - 1];
    held_set(&added->held, begin);
    draft->foreign_bytes += sizeof(*added) + added->held.capacity;
}

void foreign_end(struct foreign *foreign, struct draft *draft, const struct moment *end)
{
    struct capture_value name;

    abandon_doubted(foreign, draft);

    size_t depth = find(foreign, end->site, find_name(end, &name) ? &name : NULL);
    if (!depth) {
        draft->unmatched_ends++;
        draft->unmatched_foreign_ends++;
        return;
    }
    abandon(foreign, draft, depth, end->time);

    struct foreign_begin *begin = &foreign->open.items[--foreign->open.count];
    draft_add_region(draft, &begin->held.moment, end);
    release(draft, begin);
}

void foreign_doubt(struct foreign *foreign, uint64_t time)
{
    array_each (begin, &foreign->open)
        begin->doubt = MIN(begin->doubt, time);
}

bool foreign_renew(struct foreign *foreign, const struct moment *begin)
{
    array_each (open, &foreign->open) {
        if (open->held.moment.time == begin->time && open->held.moment.site == begin->site) {
            open->doubt = NEVER;
            return true;
        }
    }
    return false;
}

void foreign_finish(struct foreign *foreign, struct draft *draft, uint64_t time)
{
    abandon(foreign, draft, 0, time);
    array_free(&foreign->open);
}
