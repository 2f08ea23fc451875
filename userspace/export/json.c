#include "export/json.h"

#include <math.h>

#include "export/sink.h"

#define LARGEST_EXACT (INT64_C(1) << 53)

static char *put_escape(char *at, unsigned char code)
{
    static const char letters[] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

    *at++ = '\\';
    if (code < sizeof(letters) && letters[code]) {
        *at++ = letters[code];
        return at;
    }
    at = SINK_PUT(at, "u00");
    *at++ = "0123456789abcdef"[code >> 4];
    *at++ = "0123456789abcdef"[code & 15];
    return at;
}

/* JSON allows 0x7f, but Perfetto then rejects the whole file; terminals obey U+0080 to U+009F. */
char *json_put_text(char *at, struct text text)
{
    static const bool special[256] = {
        [0 ... 0x1f] = true, ['"'] = true, ['\\'] = true, [0x7f] = true, [0xc2] = true};
    const unsigned char *bytes = (const unsigned char *)text.bytes;

    *at++ = '"';
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = bytes[i];

        if (special[byte] && (byte != 0xc2 || text_control_length(text_from(text, i))))
            at = put_escape(at, byte == 0xc2 ? bytes[++i] : byte);
        else
            *at++ = (char)byte;
    }
    *at++ = '"';
    return at;
}

char *json_put_value(char *at, const struct timeline_arg *arg)
{
    char room[NUMBER_MAX];

    switch (arg->type) {
    case TIMELINE_ARG_SIGNED:
        if (arg->as_signed >= -LARGEST_EXACT && arg->as_signed <= LARGEST_EXACT)
            return number_put_signed(at, arg->as_signed);
        break;
    case TIMELINE_ARG_UNSIGNED:
        if (arg->as_unsigned <= LARGEST_EXACT)
            return number_put_unsigned(at, arg->as_unsigned);
        break;
    case TIMELINE_ARG_FLOAT:
        if (isfinite(arg->as_float))
            return number_put_double(at, arg->as_float);
        break;
    case TIMELINE_ARG_BOOL:
        return sink_put(at, args_spell(arg, room));
    case TIMELINE_ARG_NULL:
        return SINK_PUT(at, "null");
    case TIMELINE_ARG_POINTER:
    case TIMELINE_ARG_TEXT:
        break;
    }
    return json_put_text(at, args_spell(arg, room));
}

char *json_put_object(char *at, const struct timeline_arg *args, size_t count)
{
    *at++ = '{';
    for (size_t i = 0; i < count; i++) {
        if (i)
            *at++ = ',';
        at = json_put_text(at, args[i].key.text);
        *at++ = ':';
        at = json_put_value(at, &args[i]);
    }
    return SINK_PUT(at, "}");
}
