/* Pairs the probes of other programs, which carry no token, on one thread.
 * They are often unbalanced, so a region that cannot be sure of its end is unfinished. */
#pragma once

#include "timeline/held.h"

struct foreign_begin {
    struct held held;
    uint64_t doubt; /* from when its end may have gone unseen */
};

/* All zero is empty. */
struct foreign {
    ARRAY(struct foreign_begin) open;
};

void foreign_begin(struct foreign *foreign, struct draft *draft, const struct moment *begin);
void foreign_end(struct foreign *foreign, struct draft *draft, const struct moment *end);
/* Events went unseen from `time`: what is open ends there, unless it is renewed. */
void foreign_doubt(struct foreign *foreign, uint64_t time);
/* A later piece says that this begin is still open. Returns false if it is not known. */
bool foreign_renew(struct foreign *foreign, const struct moment *begin);
/* Ends all that is open, as unfinished, and frees the rest. */
void foreign_finish(struct foreign *foreign, struct draft *draft, uint64_t time);
