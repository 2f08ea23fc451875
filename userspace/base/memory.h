/* Allocation that cannot fail, and growable arrays.
 * Every allocation is bounded by a stated limit, so running out ends the program with a message. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The size of a buffer that spills or forgets when it is full. A fuzzer's inputs are too short to
 * fill the usual one, and ASan would spend most of each run on marking it. */
#ifdef FUZZING
#define WORKING_SIZE(usual, fuzzed) (fuzzed)
#else
#define WORKING_SIZE(usual, fuzzed) (usual)
#endif

_Noreturn void memory_exhausted(void);
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_string(const char *text) __attribute__((returns_nonnull, malloc));
char *memory_format(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull, malloc));

/* A typed array; all zero is empty. Growing it moves its items. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define array_push(array, ...)                                                   \
    do {                                                                         \
        if ((array)->count == (array)->capacity) {                               \
            (array)->capacity = (array)->capacity * 2 + 4;                       \
            (array)->items = memory_resize((array)->items, (array)->capacity,    \
                                           sizeof(__typeof__(*(array)->items))); \
        }                                                                        \
        (array)->items[(array)->count] = (__VA_ARGS__);                          \
        (array)->count++;                                                        \
    } while (0)

#define array_each(item, array) \
    for (__auto_type item = (array)->items; item && item < (array)->items + (array)->count; item++)

/* qsort() may not be given NULL, even for no items. */
#define array_sort(array, compare)                                                             \
    ((array)->count                                                                            \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare) \
         : (void)0)

#define array_free(array) \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)
