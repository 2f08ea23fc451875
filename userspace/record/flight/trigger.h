/* What makes the flight recorder write a snapshot: `[category:]NAME[>TIME]`.
 * Letter case does not matter, and a name may itself hold ':' or '>', as C++ names do. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

/* Its texts point into what was typed. */
struct trigger {
    const char *typed;
    struct text subject;  /* all before the time, which may be just a name */
    struct text category; /* empty if there is none */
    struct text name;
    uint64_t limit; /* 0: as soon as it happens */
};

struct triggers {
    ARRAY(struct trigger) all;
};

/* Returns NULL, or what is wrong with `text`. */
const char *trigger_parse(struct trigger *trigger, const char *text);
bool trigger_matches(const struct trigger *trigger, struct text category, struct text name);
