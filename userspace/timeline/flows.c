#include "timeline/flows.h"

#include "timeline/values.h"

/* At one time, an out that a device timed comes before any in, and an in that it timed, or at an
 * end, after any out. The rest are in the order of the program. */
enum rank {
    RANK_EARLY,
    RANK_IN_TURN,
    RANK_LATE,
    RANK_BITS = 2,
};

enum {
    MAX_EARLY_INS = 256,                  /* of one id, at a time */
    OUT_POSITION = 2 * TRACER_MAX_VALUES, /* after every in's */
};

struct flow_end {
    uint64_t id;
    uint64_t time;
    uint64_t lateness; /* see struct entry */
    uint64_t ordinal;
    uint32_t process;
    uint32_t position; /* among its entry's options */
    struct text annotation;
};

/* A process's latest out. */
struct source {
    uint64_t id;
    uint64_t time;
    uint64_t ordinal;
    uint32_t targets;
    uint32_t annotation_length;
    char *annotation;
};

/* A device's clock may put its work just ahead of the launch. These ins have no out before their
 * own time, but one may yet come before they were reported. */
struct early_ins {
    struct flow_end items[MAX_EARLY_INS];
    size_t count;
};

void flows_init(struct flows *flows, struct draft *draft)
{
    *flows = (struct flows){.draft = draft};
    sorter_init(&flows->ends, &draft->scratch);
    sorter_init(&flows->links, &draft->scratch);
}

static void add_end(struct flows *flows, const struct flow_end *end, enum rank rank)
{
    uint8_t *at = sorter_room(&flows->ends);

    at = varint_put(at, end->lateness);
    at = varint_put(at, end->ordinal);
    at = varint_put(at, end->process);
    at = varint_put(at, end->position);
    at = sorter_put_text(at, end->annotation);
    sorter_add(&flows->ends, (struct sort_key){end->id, end->time << RANK_BITS | rank}, at);
}

static struct flow_end read_end(const struct sorter *ends)
{
    struct cursor cursor = sorter_cursor(ends);
    struct flow_end end = {.id = ends->next->key.major, .time = ends->next->key.minor >> RANK_BITS};

    end.lateness = cursor_varint(&cursor);
    end.ordinal = cursor_varint(&cursor);
    end.process = (uint32_t)cursor_varint(&cursor);
    end.position = (uint32_t)cursor_varint(&cursor);
    end.annotation = cursor_text(&cursor);
    return end;
}

static bool has_flow(const struct values *values, const struct site *site, enum tracer_role role,
                     uint64_t id)
{
    for (uint32_t i = 0; i < values->count; i++)
        if (site->fields[i].role == role && values->items[i].bits == id)
            return true;
    return false;
}

/* An event that passes an id on must take it from the out before, so its ins go first. */
static void add_event(struct flows *flows, const struct entry *entry, uint64_t ordinal, bool is_end)
{
    const struct catalog *catalog = &flows->draft->catalog;
    const struct site *site = catalog->sites.items[is_end ? entry->end_site : entry->site];
    bool is_timed = entry->flags & ENTRY_TIMED;
    struct values values;
    struct flow_end end = {
        .time = is_end ? entry->end : entry->start,
        .lateness = is_end ? 0 : entry->lateness,
        .ordinal = ordinal,
        .process = catalog->threads.items[entry->thread]->process->index,
    };

    values_load(&values, site, is_end ? entry->end_values : entry->values);
    for (uint32_t i = 0; i < values.count; i++) {
        end.id = values.items[i].bits;
        end.position = i + (is_end ? TRACER_MAX_VALUES : 0);
        if (site->fields[i].role == TRACER_ROLE_FLOW_IN && end.id)
            add_end(flows, &end,
                    (is_timed || is_end) && !has_flow(&values, site, TRACER_ROLE_FLOW_OUT, end.id)
                        ? RANK_LATE
                        : RANK_IN_TURN);
    }
    end.position = OUT_POSITION;
    end.annotation = entry->annotation;
    for (uint32_t i = 0; i < values.count; i++) {
        end.id = values.items[i].bits;
        if (site->fields[i].role == TRACER_ROLE_FLOW_OUT && end.id)
            add_end(flows, &end,
                    is_timed && !has_flow(&values, site, TRACER_ROLE_FLOW_IN, end.id)
                        ? RANK_EARLY
                        : RANK_IN_TURN);
    }
}

void flows_add(struct flows *flows, const struct entry *entry, uint64_t ordinal)
{
    add_event(flows, entry, ordinal, false);
    if (entry->end_values.length)
        add_event(flows, entry, ordinal, true);
}

static void add_link(struct flows *flows, uint64_t ordinal, uint32_t position,
                     const struct link *link)
{
    uint8_t *at = sorter_room(&flows->links);

    at = varint_put(at, link->flow.id);
    at = varint_put(at, link->flow.time);
    at = varint_put(at, link->flow.origin);
    at = varint_put(at, link->queue_ns);
    at = sorter_put_text(at, link->annotation);
    sorter_add(&flows->links, (struct sort_key){ordinal, position}, at);
}

struct link flows_read_link(const struct sorter *links)
{
    struct cursor cursor = sorter_cursor(links);
    struct link link = {.flow.is_source = links->next->key.minor == OUT_POSITION};

    link.flow.id = cursor_varint(&cursor);
    link.flow.time = cursor_varint(&cursor);
    link.flow.origin = cursor_varint(&cursor);
    link.queue_ns = cursor_varint(&cursor);
    link.annotation = cursor_text(&cursor);
    return link;
}

static void take_out(struct source *source, const struct flow_end *out)
{
    char *annotation = source->annotation;

    if (out->annotation.length)
        annotation = memcpy(memory_resize(annotation, out->annotation.length, 1),
                            out->annotation.bytes, out->annotation.length);
    *source = (struct source){
        .id = out->id,
        .time = out->time,
        .ordinal = out->ordinal,
        .annotation_length = (uint32_t)out->annotation.length,
        .annotation = annotation,
    };
}

static void take_in(struct flows *flows, struct source *source, const struct flow_end *in)
{
    struct draft *draft = flows->draft;
    bool is_early = in->time < source->time; /* no viewer draws an arrow backwards */
    bool is_drawn = !is_early && source->targets < FLOWS_MAX_FAN_OUT;

    if (source->ordinal == in->ordinal)
        return;

    struct link link = {
        .flow = {is_drawn ? ++draft->arrows : 0, true, source->time - draft->start,
                 source->ordinal},
    };
    if (is_drawn || is_early)
        add_link(flows, source->ordinal, OUT_POSITION, &link);
    source->targets += is_drawn;
    flows->undrawn += !is_drawn && !is_early;

    link.flow.time = in->time - draft->start;
    link.queue_ns = is_early ? 0 : in->time - source->time;
    link.annotation = (struct text){source->annotation, source->annotation_length};
    add_link(flows, in->ordinal, in->position, &link);
}

/* Drops the ins that nothing from `now` on can be the source of. */
static void expire(struct early_ins *early, const struct flow_end *now)
{
    for (size_t i = early->count; i--;) {
        const struct flow_end *in = &early->items[i];

        if (in->id != now->id || in->time + in->lateness < now->time)
            early->items[i] = early->items[--early->count];
    }
}

static void take_early_ins(struct flows *flows, struct early_ins *early, struct source *source,
                           uint32_t process)
{
    for (size_t i = early->count; i--;) {
        if (early->items[i].process != process)
            continue;
        take_in(flows, source, &early->items[i]);
        early->items[i] = early->items[--early->count];
    }
}

void flows_join(struct flows *flows)
{
    size_t process_count = flows->draft->catalog.processes.count;
    struct source *sources = memory_zeroed(process_count, sizeof(*sources));
    struct source *latest = sources;
    struct early_ins early = {0};

    for (sorter_rewind(&flows->ends); flows->ends.next; sorter_pop(&flows->ends)) {
        struct flow_end end = read_end(&flows->ends);
        struct source *own = &sources[end.process];

        expire(&early, &end);
        if (end.position == OUT_POSITION) {
            take_out(own, &end);
            take_early_ins(flows, &early, own, end.process);
            latest = own;
        } else if (latest->id == end.id) {
            take_in(flows, own->id == end.id ? own : latest, &end);
        } else if (end.lateness && early.count < MAX_EARLY_INS) {
            early.items[early.count++] = end;
        }
    }
    for (size_t i = 0; i < process_count; i++)
        free(sources[i].annotation);
    free(sources);
    sorter_clear(&flows->ends);
}

void flows_free(struct flows *flows)
{
    sorter_clear(&flows->ends);
    sorter_clear(&flows->links);
}
