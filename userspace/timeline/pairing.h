/* Joins each end to the begin with its token. Nearly all meet here, in a table of fixed size.
 * What does not fit, or finds no partner, goes to the strays. */
#pragma once

#include "timeline/held.h"
#include "timeline/strays.h"

enum {
    PAIRING_BUCKET_BITS = 14,
    PAIRING_BUCKETS = 1 << PAIRING_BUCKET_BITS,
};

struct open_begin {
    struct token token;
    uint32_t next; /* in its bucket, or among the free */
    bool is_open;
    struct held held;
    uint64_t deadline;
    uint64_t outer_scope; /* for the caller, who gets it back at the end */
};

/* That of one recording. */
struct pairing {
    struct strays strays;
    uint64_t multiplier; /* of the hash; random, so that no capture can be made to collide */
    uint32_t *buckets;
    struct open_begin *begins; /* the first is not used, so that 0 is none */
    uint32_t used;
    uint32_t free;
    size_t held_bytes;
};

/* Tokens count up, and neighbours should share a cache line: those that differ only in their low
 * PAIRING_BUCKET_BITS have consecutive buckets, modulo PAIRING_BUCKETS. */
static inline uint64_t pairing_hash(const struct pairing *pairing, struct token token)
{
    uint64_t mixed =
        ((token.value >> PAIRING_BUCKET_BITS) + ((uint64_t)token.life << 34)) * pairing->multiplier;

    return (mixed >> (64 - PAIRING_BUCKET_BITS)) + token.value;
}

/* Returns the link that leads to the token's begin, or the one at the end of its bucket. The table
 * is not uthash's because this is the converter's hottest path. */
static inline uint32_t *pairing_find(struct pairing *pairing, struct token token)
{
    uint32_t *link = &pairing->buckets[pairing_hash(pairing, token) % PAIRING_BUCKETS];

    while (*link && !token_equal(pairing->begins[*link].token, token))
        link = &pairing->begins[*link].next;
    return link;
}

void pairing_init(struct pairing *pairing, struct draft *draft);
/* A begin that is already open, with the same token and time, is the same region. */
void pairing_begin(struct pairing *pairing, struct token token, const struct moment *begin,
                   uint64_t outer_scope);
/* Returns the begin that it was joined to, valid until the next call, or NULL. */
const struct open_begin *pairing_end(struct pairing *pairing, struct token token,
                                     const struct moment *end);
/* Recording paused at `time`: what is open now ends there, unless it is heard of again. */
void pairing_pause(struct pairing *pairing, uint64_t time);
/* A later piece says that this begin is still open. Returns false if it is not known. */
bool pairing_renew(struct pairing *pairing, struct token token, uint64_t time);
/* Settles all that is left, and frees the table. */
void pairing_finish(struct pairing *pairing, uint64_t stop);
