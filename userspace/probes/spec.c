#include "probes/spec.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/text.h"
#include "probes/presets.h"

static const struct {
    const char *name;
    enum spec_type type;
} type_names[] = {
    {"str", SPEC_STR},   {"string", SPEC_STR},  {"int", SPEC_INT},
    {"uint", SPEC_UINT}, {"hex", SPEC_HEX},     {"ptr", SPEC_HEX},
    {"bool", SPEC_BOOL}, {"float", SPEC_FLOAT}, {"double", SPEC_FLOAT},
};

struct parser {
    const char *at;
    const char *complaint; /* the first */
};

static void complain(struct parser *parser, const char *complaint)
{
    if (!parser->complaint)
        parser->complaint = complaint;
    parser->at = "";
}

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return *parser->at;
}

static bool accept(struct parser *parser, const char *token)
{
    bool found = peek(parser) && strncasecmp(parser->at, token, strlen(token)) == 0;

    if (found)
        parser->at += strlen(token);
    return found;
}

/* Letters, digits, underscores and any of `also`; but two dots end it. */
static struct text read_word(struct parser *parser, const char *also)
{
    size_t length = 0;

    peek(parser);
    for (const char *at = parser->at; *at && strncmp(at, "..", 2) != 0; at++, length++)
        if (!isalnum((unsigned char)*at) && *at != '_' && !strchr(also, *at))
            break;
    parser->at += length;
    if (length <= SPEC_MAX_NAME)
        return (struct text){parser->at - length, length};
    complain(parser, "a name is longer than 255 characters");
    return text_of("");
}

static bool is_word(struct text word, const char *other)
{
    return word.length == strlen(other) && strncasecmp(word.bytes, other, word.length) == 0;
}

static struct text read_pattern(struct parser *parser)
{
    return read_word(parser, "*?[]!^-.$");
}

/* DTrace, and so PostgreSQL's manual, writes query__start as query-start. */
static char *undashed(struct text pattern)
{
    char *copy = memory_zeroed(2 * pattern.length + 1, 1);
    char *at = copy;
    bool in_set = false;

    for (size_t i = 0; i < pattern.length; i++) {
        in_set = pattern.bytes[i] == '[' || (in_set && pattern.bytes[i] != ']');
        if (pattern.bytes[i] == '-' && !in_set)
            at = stpcpy(at, "__");
        else
            *at++ = pattern.bytes[i];
    }
    return copy;
}

static enum spec_type read_type(struct parser *parser)
{
    struct text word = read_word(parser, "");

    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        if (is_word(word, type_names[i].name))
            return type_names[i].type;
    complain(parser, "an argument's type is one of str, int, uint, hex, bool and float");
    return SPEC_AS_NOTED;
}

static void read_argument(struct parser *parser, struct spec_probe *probe)
{
    struct text name = read_word(parser, "-.");
    struct spec_argument argument = {.type = accept(parser, ":") ? read_type(parser) : 0};

    if (!name.length && argument.type != SPEC_AS_NOTED)
        complain(parser, "a type needs an argument's name before it");
    array_each (other, &probe->arguments)
        if (other->name && text_equal(text_of(other->name), name))
            complain(parser, "two arguments have the same name");
    if (probe->arguments.count == USDT_MAX_OPERANDS)
        complain(parser, "a probe has at most 12 arguments");
    if (name.length && !is_word(name, "_"))
        argument.name = text_copy(name);
    array_push(&probe->arguments, argument);
}

static void read_probe(struct parser *parser, struct spec *spec)
{
    struct text pattern = read_pattern(parser);

    if (spec->probes.count && accept(parser, ":")) {
        if (!is_word(pattern, spec->provider))
            complain(parser, "both ends of a pair must have the same provider");
        pattern = read_pattern(parser);
    }
    if (!pattern.length)
        complain(parser, "a probe's name is missing");

    struct spec_probe probe = {undashed(pattern), .has_list = accept(parser, "(")};
    if (probe.has_list && !accept(parser, ")")) {
        do
            read_argument(parser, &probe);
        while (accept(parser, ","));
        if (!accept(parser, ")"))
            complain(parser, "arguments are NAME or NAME:TYPE, with commas between and ')' after");
    }
    array_push(&spec->probes, probe);
}

static void read_ending(struct parser *parser, struct spec *spec)
{
    if (accept(parser, "recursive"))
        spec->nesting = SPEC_RECURSIVE;
    else if (accept(parser, "async"))
        spec->nesting = SPEC_ASYNC;

    if (spec->nesting && spec->probes.count == 1 && !spec_is_glob(spec->probes.items[0].pattern))
        complain(parser, "only a pair can be recursive or async");
    if (peek(parser) == ',')
        complain(parser, "each spec needs a --usdt of its own");
    if (peek(parser) == '|')
        complain(parser, "'|' goes between the ends of a pair, after '..'");
    if (peek(parser))
        complain(parser, "there is more after the probe than a spec can have");
}

static void free_spec(struct spec *spec)
{
    array_each (probe, &spec->probes) {
        array_each (argument, &probe->arguments)
            free(argument->name);
        array_free(&probe->arguments);
        free(probe->pattern);
    }
    array_free(&spec->probes);
    free(spec->provider);
    free(spec->source);
}

/* Reads what follows the provider's colon. */
static const char *add_spec(struct specs *specs, struct parser parser, struct spec spec)
{
    read_probe(&parser, &spec);
    if (accept(&parser, "..")) {
        do
            read_probe(&parser, &spec);
        while (accept(&parser, "|"));
    }
    read_ending(&parser, &spec);
    if (parser.complaint)
        free_spec(&spec);
    else
        array_push(&specs->all, spec);
    return parser.complaint;
}

static const char *add_preset(struct specs *specs, const char *name)
{
    const struct preset *preset = preset_named(name);
    const char *complaint = NULL;

    if (!preset)
        return "it is no preset (" PRESET_NAMES "), and has no ':' after a provider";
    for (const char *const *line = preset->specs; *line && !complaint; line++)
        complaint = add_spec(specs, (struct parser){.at = *line},
                             (struct spec){memory_string(preset->provider), true,
                                           .provider = memory_string(preset->provider)});
    return complaint;
}

const char *specs_parse(struct specs *specs, const char *text)
{
    struct parser parser = {.at = text};
    char *provider = text_copy(read_pattern(&parser));
    const char *complaint;

    if (*provider && accept(&parser, ":"))
        return add_spec(specs, parser,
                        (struct spec){text_copy(text_trim(text_of(text))), .provider = provider});
    if (parser.complaint)
        complaint = parser.complaint;
    else if (!*provider)
        complaint = "it does not start with a provider";
    else if (peek(&parser) == ',')
        complaint = "each spec needs a --usdt of its own";
    else
        complaint = add_preset(specs, peek(&parser) ? "" : provider);
    free(provider);
    return complaint;
}

void specs_free(struct specs *specs)
{
    array_each (spec, &specs->all)
        free_spec(spec);
    array_free(&specs->all);
}

bool spec_is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?[");
}

bool spec_matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}
