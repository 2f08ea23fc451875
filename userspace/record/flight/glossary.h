/* Copies of a capture's definitions, for when the chunks that held them are gone.
 * Each edition repeats those that it uses, so the others can then be forgotten. */
#pragma once

#include "capture/decoder.h"
#include "capture/writer.h"

/* All zero is empty. */
struct glossary {
    struct definition *definitions;
};

/* Takes any record; `stored` is bytes that decode to it. */
void glossary_take(struct glossary *glossary, const struct capture_record *record,
                   struct text stored);
/* Spares a definition from the next glossary_sweep(), which forgets all others. */
void glossary_spare(struct glossary *glossary, enum capture_record_kind kind, uint32_t id);
void glossary_sweep(struct glossary *glossary);
void glossary_write(const struct glossary *glossary, struct capture_writer *writer);
void glossary_free(struct glossary *glossary);
