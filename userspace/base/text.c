#include "base/text.h"

#include <ctype.h>

#include "base/memory.h"

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t announced_length(unsigned char lead)
{
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

size_t text_character_length(struct text text)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    size_t length = text.length ? announced_length(bytes[0]) : 0;

    if (length == 0 || length > text.length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (!is_continuation(bytes[i]))
            return 0;

    bool overlong = (bytes[0] == 0xe0 && bytes[1] < 0xa0) || (bytes[0] == 0xf0 && bytes[1] < 0x90);
    bool surrogate = bytes[0] == 0xed && bytes[1] > 0x9f;
    bool too_large = bytes[0] == 0xf4 && bytes[1] > 0x8f;
    return overlong || surrogate || too_large ? 0 : length;
}

bool text_is_utf8(struct text text)
{
    for (size_t length; (length = text_character_length(text)); text.length -= length)
        text.bytes += length;
    return text.length == 0;
}

char *text_copy(struct text text)
{
    return memory_format("%.*s", (int)text.length, text.length ? text.bytes : "");
}

struct text text_trim(struct text text)
{
    while (text.length && isspace((unsigned char)text.bytes[0]))
        text = text_from(text, 1);
    while (text.length && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    return text;
}

struct text text_trim_cut(struct text text)
{
    for (size_t back = 1; back <= 3 && back <= text.length; back++) {
        unsigned char byte = (unsigned char)text.bytes[text.length - back];

        if (is_continuation(byte))
            continue;
        if (announced_length(byte) > back)
            text.length -= back;
        break;
    }
    return text;
}

size_t text_print(FILE *stream, struct text text)
{
    size_t printed = 0;

    while (text.length) {
        const unsigned char *bytes = (const unsigned char *)text.bytes;
        size_t length = text_character_length(text);

        if (length == 0 || text_control_length(text)) {
            length = 1;
            printed += 4;
            if (stream)
                fprintf(stream, "\\x%02x", bytes[0]);
        } else {
            printed++;
            if (stream)
                fwrite(bytes, 1, length, stream);
        }
        text = text_from(text, length);
    }
    return printed;
}
