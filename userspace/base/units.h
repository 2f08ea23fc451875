/* Durations, sizes and counts, as people type and read them.
 * Letter case and spaces do not matter on input. */
#pragma once

#include <stdint.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Each returns -EINVAL for what is no such quantity, and -ERANGE past INT64_MAX. */

/* "500ms", "1.5 s", "1m30s". Only 0 may go without a unit, since "5" is ambiguous. */
int units_parse_duration(const char *text, uint64_t *ns);
/* "64K", "1.5 GiB", "4096". Multiples are of 1024. */
int units_parse_size(const char *text, uint64_t *bytes);
/* A whole decimal number. */
int units_parse_count(const char *text, uint64_t *count);

/* Returned by value, so that several fit in one call: units_size(n).text */
struct units_text {
    char text[32];
};

struct units_text units_duration(uint64_t ns); /* "1.25 ms" */
struct units_text units_size(uint64_t bytes);  /* "3.50 MiB" */
