#include "report/listing.h"

#include <unistd.h>

#include "export/csv.h"
#include "export/json.h"

void listing_open(struct listing *listing, enum listing_style style,
                  const struct timeline_arg *sample, size_t count)
{
    *listing = (struct listing){.style = style};
    sink_open(&listing->sink, STDOUT_FILENO, false);
    if (style == LISTING_CSV)
        csv_write_keys(&listing->sink, sample, count);
    else
        sink_write(&listing->sink, text_of("["));
}

void listing_add_nested(struct listing *listing, const struct timeline_arg *fields, size_t count,
                        size_t nested)
{
    if (listing->style == LISTING_CSV) {
        csv_write_values(&listing->sink, fields, count);
        return;
    }

    char *at = sink_reserve(&listing->sink, 2 + json_object_bound(fields, count));
    at = sink_put(at, text_of(listing->any_record ? ",\n" : "\n"));
    at = json_put_object(at, fields, count - nested);
    for (size_t i = count - nested; i < count; i++) {
        at[-1] = ',';
        at = SINK_PUT(json_put_text(at, fields[i].key.text), ":");
        at = SINK_PUT(sink_put(at, fields[i].as_text), "}");
    }
    sink_commit(&listing->sink, at);
    listing->any_record = true;
}

void listing_add(struct listing *listing, const struct timeline_arg *fields, size_t count)
{
    listing_add_nested(listing, fields, count, 0);
}

int listing_close(struct listing *listing)
{
    if (listing->style == LISTING_JSON)
        sink_write(&listing->sink, text_of(listing->any_record ? "\n]\n" : "]\n"));
    return sink_close(&listing->sink);
}
