/* The layouts that an instrumented program shares with the tracer and its BPF programs.
 * A program outlives the header it was built with: any change here needs a new TRACER_ABI. */
#ifndef TRACER_ABI_H
#define TRACER_ABI_H

#define TRACER_ABI 1

typedef unsigned char tracer_u8;
typedef unsigned short tracer_u16;
typedef unsigned int tracer_u32;
typedef unsigned long long tracer_u64;

#ifdef __cplusplus
#define TRACER_ASSERT_(condition, text) static_assert(condition, text)
#else
#define TRACER_ASSERT_(condition, text) _Static_assert(condition, text)
#endif

enum {
    TRACER_MAX_ARGS = 8,
    TRACER_MAX_VALUES = 16, /* arguments and all other options of one event */
    TRACER_MAX_TEXT = 1024,
    TRACER_MAX_LEVEL = 9,
    TRACER_DEFAULT_LEVEL = 4
};

/* A word has this many nops in a row, so that each tracer can have two to itself. */
#define TRACER_ARMING_NOPS 32

/* ---- In the ELF file ---- */

/* A note of this owner, whose type is TRACER_ABI, marks a module (an executable or a library). */
#define TRACER_NOTE_OWNER "tracer"
#define TRACER_SITES_SECTION ".tracer_sites"

enum tracer_kind {
    TRACER_KIND_ANCHOR, /* only keeps `probe` from being discarded */
    /* Places in the source. */
    TRACER_KIND_SCOPE,
    TRACER_KIND_BEGIN,
    TRACER_KIND_END, /* only an end with options has a site */
    TRACER_KIND_INSTANT,
    TRACER_KIND_COUNTER,
    TRACER_KIND_ANNOTATION,
    /* A 32-bit word whose upper half the kernel raises while a uprobe sits on a nop at `probe`. */
    TRACER_KIND_WORD,   /* of one category and level; level 0 is TRACER_ACTIVE's */
    TRACER_KIND_ACTIVE, /* something is being recorded */
    TRACER_KIND_STAGE,  /* hot threads may stage */
    TRACER_KIND_EAGER,  /* every thread counts as hot */
    /* Parts of the module. */
    TRACER_KIND_DELIVERY, /* `probe` is the delivery probe */
    TRACER_KIND_NAMES,    /* `word` is a struct tracer_names */
    /* A word that is raised while its level is recorded, in whichever category. A site that learns
     * its level at run time has level 0, and tests one of these too. */
    TRACER_KIND_LEVEL
};

/* One entry of the sites section. Each offset counts from its own field. */
struct tracer_site {
    tracer_u8 abi;
    tracer_u8 kind;
    tracer_u8 level;
    tracer_u8 value_count;
    tracer_u32 line;
    int word;
    int probe;
    int category;
    int name;
    int file;
    int fields; /* for each value: a role, a key and a NUL */
};
TRACER_ASSERT_(sizeof(struct tracer_site) == 32, "the assembly in notes.h lays this out");

/* What a value means. */
enum tracer_role {
    TRACER_ROLE_ARG = 'a',
    TRACER_ROLE_NAME = 'n',        /* replaces the site's name; an annotation's text */
    TRACER_ROLE_PACKED_NAME = 'p', /* the same, spelt name#key=value,...# */
    TRACER_ROLE_VALUE = 'v',       /* of a counter */
    TRACER_ROLE_FLOW_OUT = 'o',
    TRACER_ROLE_FLOW_IN = 'i',
    TRACER_ROLE_STEP = 's',
    TRACER_ROLE_DEVICE = 'd',
    TRACER_ROLE_RESOURCE = 'r',
    TRACER_ROLE_TIME = 't'
};

/* ---- Records ---- */

enum tracer_type {
    TRACER_TYPE_SIGNED,
    TRACER_TYPE_UNSIGNED,
    TRACER_TYPE_FLOAT, /* the bits of a double */
    TRACER_TYPE_BOOL,
    TRACER_TYPE_POINTER,
    TRACER_TYPE_NULL, /* a string that was NULL */
    TRACER_TYPE_TEXT,
    TRACER_TYPE_CUT_TEXT
};

/* A record is 64-bit words:
 *
 *   head    subject << 16 | length in words << 1 | TRACER_HEAD_END
 *   stamp   staged: the CPU's counter. Direct: the token of a begin.
 *   types   if the site has values: four bits each, the first lowest
 *   values  a word each; for text its length, then its bytes padded to whole words
 *
 * The subject is the site's address. With TRACER_HEAD_END it is the token of the begin, and if
 * the end has values, its site's address precedes `types`. A staged begin's token is
 * tracer_staged_token(). */
enum {
    TRACER_HEAD_END = 1,
    TRACER_HEAD_WORDS_SHIFT = 1,
    TRACER_HEAD_WORDS_MASK = 0x7fff,
    TRACER_HEAD_SUBJECT_SHIFT = 16,
    TRACER_BARE_WORDS = 2
};
#define TRACER_TOKEN_MASK 0xffffffffffffULL

/* The first argument of the delivery probe; the others are an address and a size. */
enum tracer_call {
    TRACER_CALL_DIRECT, /* one record */
    TRACER_CALL_BATCH,  /* the thread's slot, which is full */
    TRACER_CALL_TAKE,   /* a slot that is the thread's from now on */
    TRACER_CALL_OFFER,  /* an area that the tracer should map and answer */
    TRACER_CALL_NAME,   /* a struct tracer_name for this thread */
    TRACER_CALL_ASK     /* is the slot this thread's? Without one: may it make system calls? */
};

/* ---- Staging ---- */

enum {
    TRACER_SLOTS = 1024,
    TRACER_SLOT_WORDS = 2040,
    TRACER_CURSOR_SHIFT = 12,
    TRACER_CURSOR_WORDS_MASK = 0xfff
};

/* One thread's staged records. Its events are numbered from 0, so that a reader
 * can tell what it has had and what it has missed. */
struct tracer_slot {
    tracer_u64 first;  /* number of the event at words[0]; changes before `words` is reused */
    tracer_u64 cursor; /* number of the next event << TRACER_CURSOR_SHIFT | words in use */
    tracer_u64 token_base;
    tracer_u64 busy;      /* a probe is writing; one in a signal handler must go direct */
    tracer_u64 ask_after; /* these two pace a thread that asks whether the slot is its own */
    tracer_u32 refusals;
    tracer_u32 unused[5];
    tracer_u64 words[TRACER_SLOT_WORDS];
};
TRACER_ASSERT_(sizeof(struct tracer_slot) == 16384, "slots are whole pages");

#define tracer_staged_token(token_base, number) (((token_base) + (number)) & TRACER_TOKEN_MASK)

#define TRACER_AREA_MAGIC 0x3161657261637274ULL

/* Shared anonymous memory that the tracer maps too, so that it outlives the program. */
struct tracer_area {
    tracer_u64 magic;
    tracer_u64 chosen; /* the tracer's answer: the address of the one area this process uses */
    tracer_u32 epoch;  /* odd; threads take their slots anew when it changes. 0 closes the area. */
    tracer_u32 unused[3067];
    tracer_u32 owners[TRACER_SLOTS]; /* thread ids. Threads take slots; the tracer frees them. */
    struct tracer_slot slots[TRACER_SLOTS];
};
TRACER_ASSERT_(sizeof(struct tracer_area) == 1025 * sizeof(struct tracer_slot), "no padding");

/* ---- Thread names, for a tracer that attaches later ---- */

enum {
    TRACER_NAMES = 4096,
    TRACER_NAME_SIZE = 64
};

struct tracer_name {
    tracer_u64 time; /* CLOCK_MONOTONIC; of the names that modules have given, the latest holds */
    tracer_u32 tid;
    tracer_u32 cut;
    char text[TRACER_NAME_SIZE];
};

struct tracer_names {
    tracer_u64 count;
    tracer_u64
        threads[TRACER_NAMES]; /* thread pointers, by which dead threads' entries are reused */
    struct tracer_name entries[TRACER_NAMES];
};
TRACER_ASSERT_(sizeof(struct tracer_name) == 80, "no padding");

#endif
