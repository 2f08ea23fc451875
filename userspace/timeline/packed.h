/* Names that carry their own arguments, as XLA spells them: `name#key=value,key=value#`.
 * A comma inside quotes or brackets is part of its value. */
#pragma once

#include "timeline/timeline.h"

/* Returns the name, and leaves the pairs in `pairs`. Text of any other form is all name. */
struct text packed_split(struct text text, bool is_cut, struct text *pairs);
/* Takes the next pair off `pairs`; false if there is none. A value is a number if it reads as one.
 */
bool packed_next(struct text *pairs, struct timeline_arg *arg);
