/* What `tracer report` prints of a sorted tally: a table for people, or a listing for programs.
 * Columns that would say nothing are left out of the table, never out of the listing. */
#pragma once

#include "report/listing.h"
#include "report/tally.h"

void overview_print(struct tally *tally);
/* Returns a negative errno if writing failed. */
int overview_list(struct tally *tally, enum listing_style style);
