#include "capture_script.h"

#include <ctype.h>
#include <err.h>

#include "base/hash.h"
#include "base/units.h"

struct known_site {
    UT_hash_handle hh;
    uint32_t id;
    char shape[];
};

struct script {
    struct capture_writer writer;
    char *rest; /* of the line */
    unsigned line;
    bool opened;
    bool closed;
    bool has_thread;
    uint32_t thread;
    uint32_t last_site;
    uint64_t latest;
    struct known_site *sites;
};

struct keyword {
    const char *word;
    int meaning;
};

static const struct keyword site_kinds[] = {
    {"scope", CAPTURE_SITE_SCOPE},      {"begin", CAPTURE_SITE_BEGIN},
    {"end", CAPTURE_SITE_END},          {"instant", CAPTURE_SITE_INSTANT},
    {"counter", CAPTURE_SITE_COUNTER},  {"annotate", CAPTURE_SITE_ANNOTATION},
    {"enter", CAPTURE_SITE_PAIR_BEGIN}, {"recurse", CAPTURE_SITE_PAIR_RECURSIVE_BEGIN},
    {"leave", CAPTURE_SITE_PAIR_END},   {0},
};
static const struct keyword roles[] = {
    {"@name", TRACER_ROLE_NAME},     {"@packed", TRACER_ROLE_PACKED_NAME},
    {"@value", TRACER_ROLE_VALUE},   {"@out", TRACER_ROLE_FLOW_OUT},
    {"@in", TRACER_ROLE_FLOW_IN},    {"@step", TRACER_ROLE_STEP},
    {"@device", TRACER_ROLE_DEVICE}, {"@resource", TRACER_ROLE_RESOURCE},
    {"@time", TRACER_ROLE_TIME},     {0},
};
static const struct keyword gap_causes[] = {
    {"dropped", CAPTURE_GAP_DROPPED},
    {"damaged", CAPTURE_GAP_DAMAGED},
    {"unarmed", CAPTURE_GAP_UNARMED},
    {0},
};
static const struct keyword wait_states[] = {
    {"preempted", CAPTURE_WAIT_PREEMPTED},
    {"sleeping", CAPTURE_WAIT_SLEEPING},
    {"uninterruptible", CAPTURE_WAIT_UNINTERRUPTIBLE},
    {"stopped", CAPTURE_WAIT_STOPPED},
    {0},
};
static const struct keyword exit_causes[] = {
    {"thread", CAPTURE_EXIT_THREAD},
    {"process", CAPTURE_EXIT_PROCESS},
    {"exec", CAPTURE_EXIT_EXEC},
    {0},
};

static int meaning(const struct script *script, const struct keyword *keywords, const char *word)
{
    for (; keywords->word; keywords++)
        if (strcmp(keywords->word, word) == 0)
            return keywords->meaning;
    errx(2, "line %u: unknown word '%s'", script->line, word);
}

/* Empty at the end of the line. */
static char *take_word(struct script *script)
{
    char *word = script->rest + strspn(script->rest, " \t\r\n");

    script->rest = word + strcspn(word, " \t\r\n");
    if (*script->rest)
        *script->rest++ = '\0';
    return word;
}

static struct text unescape(char *word)
{
    char *out = word;

    for (const char *in = word; *in; in++) {
        if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtoul((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    return (struct text){word, (size_t)(out - word)};
}

static struct text take_text(struct script *script)
{
    return unescape(take_word(script));
}

/* An empty word is 0, which makes the last numbers of a line optional. */
static uint64_t number_of(const struct script *script, const char *word)
{
    char *end;
    uint64_t number = strtoull(word, &end, 10);

    if (*end && units_parse_duration(word, &number))
        errx(2, "line %u: '%s' is no number or time", script->line, word);
    return number;
}

static uint64_t take_number(struct script *script)
{
    return number_of(script, take_word(script));
}

static uint32_t take_id(struct script *script)
{
    return (uint32_t)take_number(script);
}

static uint64_t take_time(struct script *script, const char *word)
{
    uint64_t time = number_of(script, word);

    script->latest = time > script->latest ? time : script->latest;
    return time;
}

/* Splits the next word at its '='. Returns NULL at the end of the line. */
static char *take_setting(struct script *script, char **value)
{
    char *key = take_word(script);

    if (!*key)
        return NULL;
    *value = strchr(key, '=');
    if (!*value)
        errx(2, "line %u: expected KEY=VALUE, not '%s'", script->line, key);
    *(*value)++ = '\0';
    return key;
}

static struct capture_value value_of(char *word)
{
    char *end;
    uint64_t bits = strtoull(word, &end, strncmp(word, "0x", 2) == 0 ? 16 : 10);

    if (end != word && !*end)
        return (struct capture_value){
            .type = word[1] == 'x' ? TRACER_TYPE_POINTER : TRACER_TYPE_SIGNED, .bits = bits};
    if (end != word && strcmp(end, "u") == 0)
        return (struct capture_value){.type = TRACER_TYPE_UNSIGNED, .bits = bits};

    double real = strtod(word, &end);
    memcpy(&bits, &real, sizeof(bits));
    if (end != word && !*end)
        return (struct capture_value){.type = TRACER_TYPE_FLOAT, .bits = bits};
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return (struct capture_value){.type = TRACER_TYPE_BOOL, .bits = word[0] == 't'};
    if (strcmp(word, "null") == 0)
        return (struct capture_value){.type = TRACER_TYPE_NULL};
    if (strncmp(word, "cut:", 4) == 0)
        return (struct capture_value){.type = TRACER_TYPE_CUT_TEXT, .text = unescape(word + 4)};
    return (struct capture_value){.type = TRACER_TYPE_TEXT, .text = unescape(word)};
}

static void take_options(struct script *script, struct capture_site *site,
                         struct capture_value *values)
{
    for (char *value, *key; (key = take_setting(script, &value)); site->field_count++) {
        if (site->field_count == TRACER_MAX_VALUES)
            errx(2, "line %u: too many options", script->line);

        struct capture_field *field = &site->fields[site->field_count];
        field->role = *key == '@' ? meaning(script, roles, key) : TRACER_ROLE_ARG;
        field->key = *key == '@' ? text_of("") : unescape(key);
        values[site->field_count] = field->role == TRACER_ROLE_TIME
                                        ? (struct capture_value){.type = TRACER_TYPE_UNSIGNED,
                                                                 .bits = number_of(script, value)}
                                        : value_of(value);
    }
}

static void print_shape(FILE *stream, unsigned number, struct text text)
{
    fprintf(stream, "%u %zu ", number, text.length);
    fwrite(text.bytes, 1, text.length, stream);
}

/* Events that look alike share a site, as they would in a loop. */
static uint32_t define_site(struct script *script, struct capture_site *site)
{
    char *shape;
    size_t size;
    FILE *stream = open_memstream(&shape, &size);
    struct known_site *known;

    print_shape(stream, site->kind, site->category);
    print_shape(stream, site->kind, site->name);
    for (uint32_t i = 0; i < site->field_count; i++)
        print_shape(stream, site->fields[i].role, site->fields[i].key);
    fclose(stream);
    HASH_FIND(hh, script->sites, shape, size, known);
    if (!known) {
        known = memory_zeroed(1, sizeof(*known) + size);
        memcpy(known->shape, shape, size);
        known->id = site->id = ++script->last_site;
        HASH_ADD(hh, script->sites, shape, size, known);
        capture_write_site(&script->writer, site);
    }
    free(shape);
    return known->id;
}

static void write_event(struct script *script, uint64_t time, enum capture_site_kind kind)
{
    struct text none = text_of("");
    struct capture_site site = {.kind = kind,
                                .level = TRACER_DEFAULT_LEVEL,
                                .line = script->line,
                                .category = none,
                                .name = none,
                                .file = text_of("script")};
    struct capture_value values[TRACER_MAX_VALUES];
    struct capture_event event = {CAPTURE_EVENT_POINT, script->thread, .time = time,
                                  .values = values};

    if (kind <= CAPTURE_SITE_END || kind == CAPTURE_SITE_ANNOTATION) {
        event.kind = kind == CAPTURE_SITE_END ? CAPTURE_EVENT_END : CAPTURE_EVENT_BEGIN;
        event.token = take_number(script);
    }
    if (kind == CAPTURE_SITE_ANNOTATION) {
        site.fields[site.field_count++] = (struct capture_field){TRACER_ROLE_NAME, none};
        values[0] = value_of(take_word(script));
    } else if (kind != CAPTURE_SITE_END) {
        site.category = take_text(script);
        site.name = take_text(script);
    }
    if (kind >= CAPTURE_SITE_PAIR_BEGIN)
        site.pair = site.name;
    take_options(script, &site, values);
    event.value_count = site.field_count;
    if (kind != CAPTURE_SITE_END || site.field_count)
        event.site = define_site(script, &site);
    capture_write_event(&script->writer, &event);
}

static void write_gap(struct script *script, uint64_t from)
{
    struct capture_gap gap = {.thread = script->thread, .from = from};

    gap.to = take_time(script, take_word(script));
    gap.cause = meaning(script, gap_causes, take_word(script));
    gap.events = take_number(script);
    gap.module = take_text(script);
    capture_write_gap(&script->writer, &gap);
}

static void write_wait(struct script *script, uint64_t off)
{
    struct capture_wait wait = {.thread = script->thread, .off = off};

    wait.woken = take_number(script);
    wait.on = take_time(script, take_word(script));
    wait.state = meaning(script, wait_states, take_word(script));
    wait.syscall = take_text(script);
    wait.waker = take_id(script);
    wait.waker_tid = take_id(script);
    wait.waker_name = take_text(script);
    wait.stack = take_id(script);
    capture_write_wait(&script->writer, &wait);
}

static void write_timed(struct script *script, uint64_t time)
{
    const char *verb = take_word(script);

    if (!script->has_thread) {
        capture_write_process(&script->writer, &(struct capture_process){1, 100, text_of("app")});
        capture_write_thread(&script->writer, &(struct capture_thread){1, 1, 100, text_of("main")});
        script->has_thread = true;
    }
    if (strcmp(verb, "gap") == 0) {
        write_gap(script, time);
    } else if (strcmp(verb, "wait") == 0) {
        write_wait(script, time);
    } else if (strcmp(verb, "exit") == 0) {
        struct capture_exit exit = {script->thread, meaning(script, exit_causes, take_word(script)),
                                    time};

        capture_write_exit(&script->writer, &exit);
    } else {
        write_event(script, time, meaning(script, site_kinds, verb));
    }
}

static void write_opening(struct script *script, bool has_settings)
{
    struct capture_opening opening = {.recording = 1,
                                      .start_unix_ns = 1700000000 * NS_PER_S,
                                      .sched = true,
                                      .host = text_of("host"),
                                      .boot_id = text_of("boot")};

    for (char *value, *key; has_settings && (key = take_setting(script, &value));) {
        if (strcmp(key, "recording") == 0)
            opening.recording = number_of(script, value);
        else if (strcmp(key, "piece") == 0)
            opening.piece = number_of(script, value);
        else if (strcmp(key, "start") == 0)
            opening.start = take_time(script, value);
        else if (strcmp(key, "unix") == 0)
            opening.start_unix_ns = number_of(script, value);
        else if (strcmp(key, "sched") == 0)
            opening.sched = number_of(script, value);
        else if (strcmp(key, "host") == 0)
            opening.host = unescape(value);
        else if (strcmp(key, "boot") == 0)
            opening.boot_id = unescape(value);
        else
            errx(2, "line %u: unknown setting '%s'", script->line, key);
    }
    /* Pieces come from separate scripts, yet an id must mean one site in all of them. */
    script->last_site = (uint32_t)opening.piece * 10000;
    capture_write_opening(&script->writer, &opening);
    script->opened = true;
}

static void write_definition(struct script *script, const char *verb)
{
    uint32_t id = take_id(script);

    if (strcmp(verb, "process") == 0) {
        struct capture_process process = {.id = id, .pid = take_id(script)};

        process.name = take_text(script);
        capture_write_process(&script->writer, &process);
    } else if (strcmp(verb, "thread") == 0) {
        struct capture_thread thread = {.id = id, .process = take_id(script)};

        thread.tid = take_id(script);
        thread.name = take_text(script);
        capture_write_thread(&script->writer, &thread);
        script->has_thread = true;
        script->thread = id;
    } else if (strcmp(verb, "stack") == 0) {
        struct capture_stack stack = {.id = id};

        while (stack.depth < CAPTURE_MAX_FRAMES &&
               (stack.frames[stack.depth] = take_text(script)).length)
            stack.depth++;
        capture_write_stack(&script->writer, &stack);
    } else {
        errx(2, "line %u: unknown word '%s'", script->line, verb);
    }
}

static void run_line(struct script *script)
{
    const char *verb = take_word(script);
    bool is_opening = strcmp(verb, "opening") == 0;

    if (!*verb || *verb == '#')
        return;
    if (!script->opened)
        write_opening(script, is_opening);
    if (isdigit((unsigned char)*verb)) {
        write_timed(script, take_time(script, verb));
    } else if (strcmp(verb, "on") == 0) {
        script->thread = take_id(script);
    } else if (strcmp(verb, "flush") == 0 || strcmp(verb, "cut") == 0) {
        capture_writer_flush(&script->writer);
        script->closed = *verb == 'c';
    } else if (strcmp(verb, "closing") == 0) {
        struct capture_closing closing = {.stop = take_number(script)};

        closing.lost_waits = take_number(script);
        capture_write_closing(&script->writer, closing);
        script->closed = true;
    } else if (!is_opening) {
        write_definition(script, verb);
    }
}

static void write_chunk(void *capture, const void *chunk, size_t size)
{
    if (fwrite(chunk, 1, size, capture) != size)
        err(1, "cannot write the capture");
}

void capture_script_start(struct capture_writer *writer, FILE *capture)
{
    struct capture_file_header header = capture_file_header();

    write_chunk(capture, &header, sizeof(header));
    capture_writer_init(writer, (struct capture_sink){write_chunk, capture});
}

void capture_script_run(FILE *input, FILE *capture)
{
    struct script script = {.thread = 1};
    char *line = NULL;
    size_t capacity = 0;

    capture_script_start(&script.writer, capture);
    while (!script.closed && getline(&line, &capacity, input) >= 0) {
        script.rest = line;
        script.line++;
        run_line(&script);
    }
    if (!script.opened)
        write_opening(&script, false);
    if (!script.closed)
        capture_write_closing(&script.writer, (struct capture_closing){.stop = script.latest});
    HASH_FREE_ALL(script.sites, free);
    capture_writer_free(&script.writer);
    free(line);
}
