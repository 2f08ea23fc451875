/* The recorder's side of the capture: defines things when they are first used, and keeps count.
 * A new edition makes what follows stand alone, by having everything defined again. */
#pragma once

#include "capture/writer.h"
#include "record/roster.h"

struct journal_totals {
    uint64_t direct;
    uint64_t batched;
    uint64_t lost;
    uint64_t damaged; /* how often a program's records made no sense */
    uint64_t unarmed; /* modules that ran before they were armed */
};

struct journal {
    struct capture_writer writer;
    uint32_t edition;
    uint32_t last_site_id;
    uint64_t start;
    uint64_t stop;     /* later events are not part of the recording */
    uint64_t latest;   /* the time of the latest event written */
    uint64_t room;     /* for bytes not yet handed to the sink; whoever owns the sink keeps it */
    uint64_t reserved; /* of the room, for a last word on each thread */
    bool full;         /* events up to `stop` are now counted as lost */
    uint64_t unwritten_waits;
    struct journal_totals totals;
};

void journal_open(struct journal *journal, struct capture_sink sink, uint64_t start);
void journal_close(struct journal *journal);
void journal_new_edition(struct journal *journal);

/* Whether so many more bytes fit, beside those kept for an orderly end. If not, the recording
 * stops at the latest event so far. */
bool journal_has_room(struct journal *journal, size_t bytes);

void journal_define_thread(struct journal *journal, struct thread *thread);
/* False if the entry is no event's, its text cannot be read, or it would leave no room for `then`
 * more bytes. */
bool journal_define_site(struct journal *journal, struct module *module, size_t index, size_t then);

/* Counts events that are missing from a thread, between its last one and `until`. */
void journal_gap(struct journal *journal, struct thread *thread, enum capture_gap_cause cause,
                 uint64_t events, uint64_t until);
/* The same, where there is no telling whose they were. */
void journal_unattributed(struct journal *journal, uint64_t events, uint64_t time);
void journal_unarmed(struct journal *journal, struct roster *roster, struct process *process,
                     const char *path, uint64_t from, uint64_t to);
void journal_exit(struct journal *journal, struct thread *thread, enum capture_exit_cause cause,
                  uint64_t time);
