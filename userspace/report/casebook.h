/* What `tracer report --slowest` prints of each region: its arguments, where its time went, and
 * the command that cuts it out as a trace. */
#pragma once

#include "report/listing.h"
#include "report/slowest.h"

struct casebook {
    const struct slowest *slowest; /* sorted */
    const char *converter; /* the start of the command: trace2json and the captures, for a shell */
};

void casebook_print(const struct casebook *casebook);
/* Returns a negative errno if writing failed. */
int casebook_list(const struct casebook *casebook, enum listing_style style);
