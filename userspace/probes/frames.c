#include "probes/frames.h"

#include "base/compare.h"
#include "base/units.h"

#define MAX_SECTION_SIZE (256 * MIB)

/* DWARF's call frame instructions. The first three keep an operand in their low six bits. */
enum instruction {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0,
    ADVANCE_1 = 2,
    ADVANCE_2 = 3,
    ADVANCE_4 = 4,
    OFFSET_EXTENDED = 5,
    RESTORE_EXTENDED = 6,
    UNDEFINED = 7,
    SAME_VALUE = 8,
    IN_REGISTER = 9,
    REMEMBER_STATE = 10,
    RESTORE_STATE = 11,
    BASE = 12,
    BASE_REGISTER = 13,
    BASE_OFFSET = 14,
    BASE_EXPRESSION = 15,
    EXPRESSION = 16,
    OFFSET_SIGNED = 17,
    VALUE_EXPRESSION = 22,
    ARM_TOGGLE_SIGNING = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
};

enum {
    SHORT_OPERAND = 0x3f,
    /* How an address is stored. */
    ENCODING_FORMAT = 0x0f,
    ENCODING_SIGNED = 0x08,
    ENCODING_ORIGIN = 0x70,
    ENCODING_FROM_HERE = 0x10,
    MAX_REMEMBERED = 8,
    MAX_PROGRAM = 1 << 20,
};

/* An entry, with what it takes from the common one that it names. */
struct description {
    uint64_t start;
    uint64_t size;
    uint64_t code_factor;
    uint64_t data_factor;
    uint64_t return_column;
    uint8_t encoding;
    bool is_augmented;
    struct cursor common_program;
    struct cursor program;
};

struct row {
    uint64_t base_register;
    struct frame_rule rule;
};

struct machine {
    const struct description *description;
    uint64_t frame_column;
    uint64_t location;
    struct row row;
    struct row initial;
    struct row remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;

    cursor_copy(cursor, &value, size);
    return value;
}

static uint64_t widen(uint64_t value, size_t bits)
{
    return bits && bits < 64 ? (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits)) : value;
}

static uint64_t read_signed(struct cursor *cursor)
{
    size_t before = cursor_left(cursor);
    uint64_t value = cursor_varint(cursor);

    return widen(value, 7 * (before - cursor_left(cursor)));
}

static struct cursor read_part(struct cursor *cursor, uint64_t size)
{
    struct text part = cursor_bytes(cursor, size);

    return cursor_over(part.bytes, part.length);
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
    static const uint8_t sizes[ENCODING_SIGNED] = {[0] = 8, [2] = 2, [3] = 4, [4] = 8};
    size_t size = sizes[encoding % ENCODING_SIGNED];
    uint64_t value = read_fixed(cursor, size);

    if (!size)
        cursor_fail(cursor);
    return encoding & ENCODING_SIGNED ? widen(value, 8 * size) : value;
}

/* The body of the entry at that position, after its length. */
static struct cursor entry_at(const struct frames *frames, uint64_t position)
{
    struct cursor cursor = frames->section;

    cursor_bytes(&cursor, position);
    return read_part(&cursor, read_fixed(&cursor, sizeof(uint32_t)));
}

static bool read_common(struct cursor cursor, struct description *description)
{
    enum {
        MAX_AUGMENTATION = 8
    };
    bool is_common = read_fixed(&cursor, sizeof(uint32_t)) == 0;
    uint8_t version = cursor_u8(&cursor);

    if (!cursor_left(&cursor) || !memchr(cursor.at, 0, MIN(cursor_left(&cursor), MAX_AUGMENTATION)))
        return false;
    const char *augmentation = cursor_string(&cursor);
    description->code_factor = cursor_varint(&cursor);
    description->data_factor = read_signed(&cursor);
    description->return_column = version == 1 ? cursor_u8(&cursor) : cursor_varint(&cursor);
    description->is_augmented = augmentation[0] == 'z';

    struct cursor data = read_part(&cursor, description->is_augmented ? cursor_varint(&cursor) : 0);
    for (const char *letter = augmentation; *letter; letter++) {
        if (*letter == 'R')
            description->encoding = cursor_u8(&data);
        else if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data));
        else if (*letter == 'L')
            cursor_u8(&data);
    }
    description->common_program = cursor;
    return is_common && !cursor.failed && !data.failed;
}

static bool describe(const struct frames *frames, uint64_t position,
                     struct description *description)
{
    struct cursor cursor = entry_at(frames, position);
    uint64_t back = read_fixed(&cursor, sizeof(uint32_t));

    *description = (struct description){0};
    if (!back || cursor_left(&cursor) > MAX_PROGRAM ||
        !read_common(entry_at(frames, position + sizeof(uint32_t) - back), description))
        return false;
    description->start = read_encoded(&cursor, description->encoding);
    if ((description->encoding & ENCODING_ORIGIN) == ENCODING_FROM_HERE)
        description->start += frames->address + position + 2 * sizeof(uint32_t);
    else if (description->encoding & ENCODING_ORIGIN)
        return false;
    description->size = read_encoded(&cursor, description->encoding & ENCODING_FORMAT);
    if (description->is_augmented)
        cursor_text(&cursor);
    description->program = cursor;
    return !cursor.failed && cursor_left(&description->common_program) <= MAX_PROGRAM;
}

static int compare_entries(const void *first, const void *second)
{
    const struct frame_entry *a = first;
    const struct frame_entry *b = second;

    return COMPARE(a->start, b->start);
}

/* The linker's own index is missing from static programs, so we make one. */
void frames_read(struct frames *frames, const struct image *image)
{
    GElf_Shdr header;
    Elf_Scn *section = image_section(image, ".eh_frame", &header);
    Elf_Data *data =
        section && header.sh_size <= MAX_SECTION_SIZE ? elf_rawdata(section, NULL) : NULL;
    struct description description;

    if (!data || !data->d_buf)
        return;
    *frames = (struct frames){cursor_over(data->d_buf, data->d_size), header.sh_addr,
                              .machine = image->machine};
    for (uint64_t position = 0; position < data->d_size;) {
        struct cursor entry = entry_at(frames, position);

        if (!cursor_left(&entry))
            break;
        if (describe(frames, position, &description) && description.size)
            array_push(&frames->entries,
                       (struct frame_entry){description.start, description.size, position});
        position += sizeof(uint32_t) + cursor_left(&entry);
    }
    array_sort(&frames->entries, compare_entries);
}

/* ---- Running an entry's program up to an address ---- */

static void keep(struct machine *machine, uint64_t column, enum frame_keeping keeping,
                 uint64_t factored)
{
    struct frame_register kept = {keeping, factored * machine->description->data_factor};

    if (column == machine->description->return_column)
        machine->row.rule.return_address = kept;
    if (column == machine->frame_column)
        machine->row.rule.frame_pointer = kept;
}

static void restore(struct machine *machine, uint64_t column)
{
    if (column == machine->description->return_column)
        machine->row.rule.return_address = machine->initial.rule.return_address;
    if (column == machine->frame_column)
        machine->row.rule.frame_pointer = machine->initial.rule.frame_pointer;
}

/* The instructions whose first operand is a register. */
static void step_on_column(struct machine *machine, struct cursor *program, uint8_t instruction)
{
    uint64_t column = cursor_varint(program);

    switch (instruction) {
    case OFFSET_EXTENDED:
        keep(machine, column, FRAME_SAVED, cursor_varint(program));
        break;
    case OFFSET_SIGNED:
        keep(machine, column, FRAME_SAVED, read_signed(program));
        break;
    case RESTORE_EXTENDED:
        restore(machine, column);
        break;
    case UNDEFINED:
    case SAME_VALUE:
        keep(machine, column, instruction == UNDEFINED ? FRAME_GONE : FRAME_IN_PLACE, 0);
        break;
    case IN_REGISTER:
        keep(machine, column, FRAME_OBSCURE, cursor_varint(program));
        break;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        keep(machine, column, FRAME_OBSCURE, cursor_text(program).length);
        break;
    case BASE:
        machine->row.base_register = column;
        machine->row.rule.base_offset = cursor_varint(program);
        break;
    case BASE_REGISTER:
        machine->row.base_register = column;
        break;
    default:
        cursor_fail(program);
    }
}

static void step(struct machine *machine, struct cursor *program)
{
    uint8_t instruction = cursor_u8(program);
    uint8_t operand = instruction & SHORT_OPERAND;
    uint64_t code_factor = machine->description->code_factor;

    if (instruction >= RESTORE) {
        restore(machine, operand);
    } else if (instruction >= OFFSET) {
        keep(machine, operand, FRAME_SAVED, cursor_varint(program));
    } else if (instruction >= ADVANCE) {
        machine->location += operand * code_factor;
    } else if (instruction >= ADVANCE_1 && instruction <= ADVANCE_4) {
        machine->location += read_fixed(program, 1U << (instruction - ADVANCE_1)) * code_factor;
    } else if (instruction == REMEMBER_STATE && machine->remembered_count < MAX_REMEMBERED) {
        machine->remembered[machine->remembered_count++] = machine->row;
    } else if (instruction == RESTORE_STATE && machine->remembered_count) {
        machine->row = machine->remembered[--machine->remembered_count];
    } else if (instruction == BASE_OFFSET) {
        machine->row.rule.base_offset = cursor_varint(program);
    } else if (instruction == BASE_EXPRESSION) {
        cursor_text(program);
        machine->row.base_register = UINT64_MAX;
    } else if (instruction == ARGUMENTS_SIZE) {
        cursor_varint(program);
    } else if (instruction != NOP && instruction != ARM_TOGGLE_SIGNING) {
        step_on_column(machine, program, instruction);
    }
}

static bool run(struct machine *machine, struct cursor program, uint64_t address)
{
    while (cursor_left(&program) && machine->location <= address)
        step(machine, &program);
    return !program.failed;
}

static int locate(const void *wanted, const void *item)
{
    uint64_t address = *(const uint64_t *)wanted;
    const struct frame_entry *entry = item;

    return address < entry->start ? -1 : address - entry->start >= entry->size;
}

bool frames_find(const struct frames *frames, uint64_t address, struct frame_rule *rule)
{
    /* DWARF's numbers for them. */
    const uint64_t frame_column = frames->machine == EM_X86_64 ? 6 : 29;
    const uint64_t stack_column = frames->machine == EM_X86_64 ? 7 : 31;
    const struct frame_entry *entry = frames->entries.count
                                          ? bsearch(&address, frames->entries.items,
                                                    frames->entries.count, sizeof(*entry), locate)
                                          : NULL;
    struct description description;

    if (!entry || !describe(frames, entry->position, &description))
        return false;
    struct machine machine = {&description, frame_column, description.start,
                              .row.base_register = UINT64_MAX};
    if (!run(&machine, description.common_program, address))
        return false;
    machine.initial = machine.row;
    if (!run(&machine, description.program, address))
        return false;

    *rule = machine.row.rule;
    rule->from_frame_pointer = machine.row.base_register == frame_column;
    return (rule->from_frame_pointer || machine.row.base_register == stack_column) &&
           rule->return_address.keeping != FRAME_OBSCURE;
}

void frames_free(struct frames *frames)
{
    array_free(&frames->entries);
}
