/* The layout of a capture file; docs/capture-format.md explains it.
 * Released captures must keep opening: add chunk and note types, and never renumber. */
#pragma once

#include <stdint.h>

#define CAPTURE_MAGIC "\x89TRC\r\n\x1a\n"

enum {
    CAPTURE_VERSION = 1,
    CAPTURE_CHUNK_MARK = 0x4b4e4843, /* "CHNK" */
    CAPTURE_MAX_CHUNK = 256 * 1024,  /* of payload */
    CAPTURE_MAX_NAME = 4096,         /* any text in a note or in the opening chunk */
    CAPTURE_MAX_FRAMES = 64,
};

struct capture_file_header {
    char magic[8];
    uint32_t version;
    uint32_t version_inverted; /* tells a damaged version from a newer one */
};
_Static_assert(sizeof(struct capture_file_header) == 16, "stored in files");

struct capture_chunk_header {
    uint32_t mark;
    uint32_t crc; /* CRC-32 of the rest of this header and the payload */
    uint32_t type;
    uint32_t size;
};
_Static_assert(sizeof(struct capture_chunk_header) == 16, "stored in files");

enum capture_chunk_type {
    CAPTURE_CHUNK_OPENING = 1,
    CAPTURE_CHUNK_RECORDS = 2,
    CAPTURE_CHUNK_CLOSING = 3,
};

/* A record starts with the varint `operand << CAPTURE_OP_BITS | op`. */
enum capture_op {
    CAPTURE_OP_BEGIN,
    CAPTURE_OP_END,
    CAPTURE_OP_POINT,
    CAPTURE_OP_FULL_BEGIN,
    CAPTURE_OP_FULL_END,
    CAPTURE_OP_FULL_POINT,
    CAPTURE_OP_THREAD,
    CAPTURE_OP_NOTE,
};

enum {
    CAPTURE_OP_BITS = 3
};

enum capture_note_type {
    CAPTURE_NOTE_SITE = 1,
    CAPTURE_NOTE_PROCESS = 2,
    CAPTURE_NOTE_THREAD = 3,
    CAPTURE_NOTE_STACK = 4,
    CAPTURE_NOTE_GAP = 5,
    CAPTURE_NOTE_WAIT = 6,
    CAPTURE_NOTE_EXIT = 7,
};

enum capture_site_kind {
    CAPTURE_SITE_SCOPE = 1,
    CAPTURE_SITE_BEGIN = 2,
    CAPTURE_SITE_END = 3,
    CAPTURE_SITE_INSTANT = 4,
    CAPTURE_SITE_COUNTER = 5,
    CAPTURE_SITE_ANNOTATION = 6,
    /* Other programs' probes carry no token: they are points, paired by the site's `pair`. */
    CAPTURE_SITE_PAIR_BEGIN = 7,
    CAPTURE_SITE_PAIR_RECURSIVE_BEGIN = 8,
    CAPTURE_SITE_PAIR_END = 9,
};

enum capture_gap_cause {
    CAPTURE_GAP_DROPPED = 1, /* the ring was full */
    CAPTURE_GAP_DAMAGED = 2, /* the program's records made no sense */
    CAPTURE_GAP_UNARMED = 3, /* a module ran before it was armed; how much it fired is unknown */
};

enum capture_exit_cause {
    CAPTURE_EXIT_THREAD = 1,
    CAPTURE_EXIT_PROCESS = 2, /* the process's last thread */
    CAPTURE_EXIT_EXEC = 3,    /* the thread goes on, in a new program */
};

enum capture_wait_state {
    CAPTURE_WAIT_PREEMPTED = 0,
    CAPTURE_WAIT_SLEEPING = 1,
    CAPTURE_WAIT_UNINTERRUPTIBLE = 2,
    CAPTURE_WAIT_STOPPED = 3,
    CAPTURE_WAIT_SUMMED = 4, /* the waits from before a snapshot; only its lengths are true */
};
