/* Items and text that have to outlive the timeline's callback.
 * Each copy is one block, for free(). */
#pragma once

#include "timeline/timeline.h"

struct timeline_item *copy_item(const struct timeline_item *item);
struct text copy_text(struct text text);
