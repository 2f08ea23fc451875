/* What the user is told about a recording: that it has begun, how it goes, and what came of it.
 * All of it goes to stderr. */
#pragma once

#include "record/session.h"

struct progress {
    uint64_t shown_at;
    uint64_t events;
    bool told_of_sandbox;
};

void progress_begin(struct progress *progress, const struct session *session);
void progress_show(struct progress *progress, const struct session *session, uint64_t now);
void progress_end(struct progress *progress, const struct session *session);
