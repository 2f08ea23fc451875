#include "export/interner.h"

#include <stdalign.h>

#include "base/memory.h"

/* Not uthash: with a new string in every event, its allocations cost more than all the rest. */
struct entry {
    uint64_t scope;
    uint64_t id;
    uint32_t hash;
    uint32_t length;
    char bytes[];
};

static void forget(struct interner *interner)
{
    if (interner->entry_count)
        memset(interner->slots, 0, (interner->slot_mask + (size_t)1) * sizeof(*interner->slots));
    interner->entry_count = 0;
    interner->arena_used = alignof(struct entry); /* no entry is at 0 */
}

struct interner *interner_create(size_t size)
{
    struct interner *interner = memory_zeroed(1, sizeof(*interner));

    interner->slot_mask = (uint32_t)(size / 16 - 1);
    interner->slots = memory_zeroed(size / 16, sizeof(*interner->slots));
    interner->arena = memory_zeroed(size, 1);
    interner->arena_size = size;
    forget(interner);
    return interner;
}

void interner_destroy(struct interner *interner)
{
    free(interner->slots);
    free(interner->arena);
    free(interner);
}

bool interner_is_half_full(const struct interner *interner)
{
    return interner->arena_used > interner->arena_size / 2 ||
           interner->entry_count > interner->slot_mask / 4;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint32_t hash_of(uint64_t scope, struct text text)
{
    uint64_t hash = mix(text.length << 32, scope);
    uint64_t word = 0;
    size_t done = 0;

    for (; done + sizeof(word) <= text.length; done += sizeof(word)) {
        memcpy(&word, text.bytes + done, sizeof(word));
        hash = mix(hash, word);
    }
    for (word = 0; done < text.length; done++)
        word = word << 8 | (unsigned char)text.bytes[done];
    return (uint32_t)mix(mix(hash, word), 0);
}

static struct interned find(struct interner *interner, uint64_t scope, struct text text,
                            uint32_t hash)
{
    size_t size = (sizeof(struct entry) + text.length + alignof(struct entry) - 1) &
                  ~(alignof(struct entry) - 1);
    uint32_t slot = hash & interner->slot_mask;
    struct entry *entry;

    if (size > interner->arena_size / 2)
        return (struct interned){++interner->last_id, true};
    for (; interner->slots[slot]; slot = (slot + 1) & interner->slot_mask) {
        entry = (struct entry *)(interner->arena + interner->slots[slot]);
        if (entry->hash == hash && entry->scope == scope &&
            text_equal((struct text){entry->bytes, entry->length}, text))
            return (struct interned){entry->id, false};
    }

    if (interner->arena_used + size > interner->arena_size ||
        interner->entry_count > interner->slot_mask / 2) {
        forget(interner);
        slot = hash & interner->slot_mask;
    }
    entry = (struct entry *)(interner->arena + interner->arena_used);
    *entry = (struct entry){scope, ++interner->last_id, hash, (uint32_t)text.length};
    if (text.length)
        memcpy(entry->bytes, text.bytes, text.length);
    interner->slots[slot] = (uint32_t)interner->arena_used;
    interner->arena_used += size;
    interner->entry_count++;
    return (struct interned){entry->id, true};
}

struct interned interner_find_text(struct interner *interner, uint64_t scope, struct text text)
{
    return find(interner, scope, text, hash_of(scope, text));
}

struct interned interner_find_repeated(struct interner *interner, uint64_t scope, struct text text)
{
    uint32_t hash = hash_of(scope, text);
    uint32_t *glimpsed = &interner->glimpsed[hash % INTERNER_RECENT];

    if (*glimpsed == hash)
        return find(interner, scope, text, hash);
    *glimpsed = hash;
    return (struct interned){0};
}
