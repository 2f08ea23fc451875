/* A region as a record: the columns of a .csv file, which `report --slowest` shares.
 * They are the same for every capture, so arguments are left to the caller. */
#pragma once

#include "timeline/timeline.h"

enum {
    REGIONS_FIELDS = 15
};

/* Describe this one to learn the keys. */
extern const struct timeline_item regions_blank;

void regions_describe(const struct timeline_item *item, struct timeline_arg fields[REGIONS_FIELDS]);
