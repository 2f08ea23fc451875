/* Lines of comma-separated values, as in RFC 4180.
 * Text that a spreadsheet would run as a formula gets an apostrophe before it. */
#pragma once

#include "export/args.h"
#include "export/sink.h"

void csv_write_keys(struct sink *sink, const struct timeline_arg *fields, size_t count);
void csv_write_values(struct sink *sink, const struct timeline_arg *fields, size_t count);
