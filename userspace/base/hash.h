/* uthash, with this project's out-of-memory rule.
 * Include this in place of <uthash.h>. */
#pragma once

#include "base/memory.h"

#define uthash_fatal(text) memory_exhausted()
#ifdef __clang_analyzer__
/* The analyser takes the single bytes of a struct's fields for garbage. */
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)(length))
#endif
#include <uthash.h>

/* Empties a table whose handle is `hh`, passing each item to `release`. */
#define HASH_FREE_ALL(head, release)                         \
    do {                                                     \
        __typeof__(head) item_ = (head);                     \
                                                             \
        HASH_CLEAR(hh, head);                                \
        for (__typeof__(head) next_; item_; item_ = next_) { \
            next_ = item_->hh.next;                          \
            release(item_);                                  \
        }                                                    \
    } while (0)
