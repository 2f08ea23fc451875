/* The specs of --usdt: which of a program's own probes to record, and as what.
 * docs/usdt.md has the grammar. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "usdt_format.h"

/* The argument of this name names its event. */
#define SPEC_NAME_KEY "name"

enum {
    SPEC_MAX_NAME = 255
};

enum spec_type {
    SPEC_AS_NOTED,
    SPEC_STR,
    SPEC_INT,
    SPEC_UINT,
    SPEC_HEX,
    SPEC_BOOL,
    SPEC_FLOAT,
};

struct spec_argument {
    char *name; /* NULL leaves it out */
    enum spec_type type;
};

struct spec_probe {
    char *pattern;
    bool has_list; /* without one, all its arguments are recorded, by their numbers */
    ARRAY(struct spec_argument) arguments;
    bool matched; /* by a probe of some file */
};

enum spec_nesting {
    SPEC_PLAIN,
    SPEC_RECURSIVE, /* a repeated begin nests in its predecessor */
    SPEC_ASYNC,     /* it need not nest with other regions */
};

struct spec {
    char *source; /* as typed, or the preset's name */
    bool from_preset;
    char *provider;                  /* a pattern too */
    ARRAY(struct spec_probe) probes; /* the first alone, or a begin and its ends */
    enum spec_nesting nesting;
};

/* All zero is empty. */
struct specs {
    ARRAY(struct spec) all;
};

/* Appends a spec, or those of a preset. Returns NULL, or what is wrong with it. */
const char *specs_parse(struct specs *specs, const char *text);
void specs_free(struct specs *specs);

bool spec_is_glob(const char *pattern);
/* Letter case does not matter. */
bool spec_matches(const char *pattern, const char *name);
