/* Writes the hits of other programs' probes to the journal, with their arguments typed and named.
 * They are points, which the timeline pairs; only an async pair gets a token here. */
#pragma once

#include "record/drain/account.h"
#include "record/usdt/usdt_files.h"

/* A RING_USDT record. */
void usdt_events_take(struct account *account, struct usdt_files *files, struct thread *thread,
                      const struct ring_delivery *record);
