/* Text that came from a target or a capture: any bytes, not always terminated.
 * It has to pass through here before it can be trusted as UTF-8 or shown on a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct text {
    const char *bytes;
    size_t length;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline struct text text_from(struct text text, size_t offset)
{
    return (struct text){text.bytes + offset, text.length - offset};
}

/* The length of the control character that `text`, which is not empty, starts with; or 0. */
static inline size_t text_control_length(struct text text)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes;

    if (bytes[0] == 0xc2)
        return text.length > 1 && bytes[1] < 0xa0 ? 2 : 0;
    return bytes[0] < 0x20 || bytes[0] == 0x7f;
}

/* The length of the well-formed UTF-8 character that `text` starts with, or 0 if there is none. */
size_t text_character_length(struct text text);

bool text_is_utf8(struct text text);

/* As a C string, which a NUL in it ends. The caller frees it. */
char *text_copy(struct text text);

/* Drops the spaces at both ends. */
struct text text_trim(struct text text);

/* Drops the start of a character that a cut left at the end. */
struct text text_trim_cut(struct text text);

/* Prints with control characters and invalid bytes as \xNN. Returns the characters printed;
 * with a NULL stream it only counts them. */
size_t text_print(FILE *stream, struct text text);
