#include "record/flight/glossary.h"

#include "base/hash.h"

struct definition {
    uint64_t key;
    bool spared;
    size_t size;
    char *stored;
    UT_hash_handle hh;
};

static uint64_t key_of(enum capture_record_kind kind, uint32_t id)
{
    return (uint64_t)kind << 32 | id;
}

static struct definition *find(const struct glossary *glossary, uint64_t key)
{
    struct definition *definition;

    HASH_FIND(hh, glossary->definitions, &key, sizeof(key), definition);
    return definition;
}

/* 0 if the record defines nothing. */
static uint32_t defined_id(const struct capture_record *record)
{
    switch (record->kind) {
    case CAPTURE_RECORD_SITE:
        return record->site.id;
    case CAPTURE_RECORD_PROCESS:
        return record->process.id;
    case CAPTURE_RECORD_THREAD:
        return record->thread.id;
    case CAPTURE_RECORD_STACK:
        return record->stack.id;
    default:
        return 0;
    }
}

void glossary_take(struct glossary *glossary, const struct capture_record *record,
                   struct text stored)
{
    uint32_t id = defined_id(record);

    if (!id)
        return;
    /* A repeat keeps its place, so a process stays ahead of its threads. */
    struct definition *definition = find(glossary, key_of(record->kind, id));
    if (!definition) {
        definition = memory_zeroed(1, sizeof(*definition));
        definition->key = key_of(record->kind, id);
        HASH_ADD(hh, glossary->definitions, key, sizeof(definition->key), definition);
    }
    definition->size = stored.length;
    definition->stored = memory_resize(definition->stored, stored.length, 1);
    memcpy(definition->stored, stored.bytes, stored.length);
}

void glossary_spare(struct glossary *glossary, enum capture_record_kind kind, uint32_t id)
{
    struct definition *definition = find(glossary, key_of(kind, id));

    if (definition)
        definition->spared = true;
}

static void free_definition(struct definition *definition)
{
    free(definition->stored);
    free(definition);
}

void glossary_sweep(struct glossary *glossary)
{
    struct definition *definition = glossary->definitions;

    HASH_CLEAR(hh, glossary->definitions);
    for (struct definition *next; definition; definition = next) {
        next = definition->hh.next;
        if (!definition->spared) {
            free_definition(definition);
            continue;
        }
        definition->spared = false;
        HASH_ADD(hh, glossary->definitions, key, sizeof(definition->key), definition);
    }
}

void glossary_write(const struct glossary *glossary, struct capture_writer *writer)
{
    for (const struct definition *at = glossary->definitions; at; at = at->hh.next) {
        struct capture_decoder decoder = capture_decoder_over(at->stored, at->size);
        struct capture_record record;

        capture_decoder_next(&decoder, &record);
        if (record.kind == CAPTURE_RECORD_SITE)
            capture_write_site(writer, &record.site);
        else if (record.kind == CAPTURE_RECORD_PROCESS)
            capture_write_process(writer, &record.process);
        else if (record.kind == CAPTURE_RECORD_THREAD)
            capture_write_thread(writer, &record.thread);
        else
            capture_write_stack(writer, &record.stack);
    }
}

void glossary_free(struct glossary *glossary)
{
    HASH_FREE_ALL(glossary->definitions, free_definition);
}
