/* Reads a frame's qualified name, file and line from the code object that it keeps alive. */
#include "preload/runtimes/cpython.h"

#include <string.h>

#define UNKNOWN_TEXT "<unknown>"

enum {
    LONGEST_NAME = 512,
    LONGEST_CHARACTER = 4,
    LARGEST_LINE_TABLE = 1 << 28,
};

/* The kinds of entries in a table of lines. The first byte of each has the top bit, its kind, and
 * how many units of code it covers, less one. */
enum {
    ENTRY_START = 0x80,
    FIRST_SHORT_STEP = 10, /* this and the next two kinds move on by 0, 1 and 2 lines */
    FIRST_LONG_STEP = 13,  /* this and the next are followed by a signed number */
    NO_LINE = 15,
};

/* Six bits a byte, lowest first; the seventh says that more follow. The sign is the lowest bit. */
static int read_step(const uint8_t *next, const uint8_t *end)
{
    uint32_t value = 0;
    for (unsigned shift = 0; next < end && shift < 32; shift += 6) {
        value |= (uint32_t)(*next & 0x3f) << shift;
        if (!(*next++ & 0x40))
            break;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* A module's body runs from top to bottom, so the search goes on from where the last one ended. */
static uint32_t find_line(HtScriptStack *stack, uintptr_t code, size_t wanted)
{
    uintptr_t bytes = HT_FIELD(uintptr_t, code, HT_PY_CODE_LINES);
    if (!ht_reader_has(&stack->reader, bytes, HT_PY_BYTES_DATA))
        return 0;
    size_t size = HT_FIELD(size_t, bytes, HT_PY_OBJECT_SIZE);
    const uint8_t *table = (const uint8_t *)bytes + HT_PY_BYTES_DATA;
    if (size > LARGEST_LINE_TABLE || !ht_reader_has_range(&stack->reader, (uintptr_t)table, size))
        return 0;
    uint64_t key = ht_python_code_key(code);
    bool goes_on = stack->lines.code == key && stack->lines.offset <= wanted;
    size_t position = goes_on ? stack->lines.position : 0,
           offset = goes_on ? stack->lines.offset : 0;
    int line = goes_on ? stack->lines.line : HT_FIELD(int, code, ht_python.layout.code_first_line);
    while (position < size) {
        unsigned kind = table[position] >> 3 & 0xf, units = (table[position] & 7u) + 1;
        int step = kind == NO_LINE || kind < FIRST_SHORT_STEP ? 0
                   : kind < FIRST_LONG_STEP                   ? (int)kind - FIRST_SHORT_STEP
                                            : read_step(&table[position + 1], &table[size]);
        int next_line = (int)((unsigned)line + (unsigned)step);
        if (wanted < offset + units) {
            stack->lines = (__typeof__(stack->lines)){key, position, offset, line};
            return kind == NO_LINE || next_line < 0 ? 0 : (uint32_t)next_line;
        }
        line = next_line;
        offset += units;
        do
            position++;
        while (position < size && !(table[position] & ENTRY_START));
    }
    return 0;
}

static char *put_character(char *out, uint32_t character)
{
    /* This is how Python holds the bytes of a file's name that are not valid text. */
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_escaped_byte) {
        *out++ = (char)(character ?: '?');
        return out;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80u >> following | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* Writes a string as UTF-8, cut to `room` bytes. Returns its end. */
static char *put_string(HtReader *reader, uintptr_t string, char *out, size_t room)
{
    const HtPyLayout *layout = &ht_python.layout;
    uint32_t state = ht_reader_has(reader, string, layout->ascii_data)
                         ? HT_FIELD(uint32_t, string, HT_PY_STRING_STATE)
                         : 0;
    size_t width = state >> HT_PY_STRING_KIND_SHIFT & 7;
    if (!(state & HT_PY_STRING_COMPACT) || (width != 1 && width != 2 && width != 4))
        return stpcpy(out, UNKNOWN_TEXT);
    size_t length = HT_FIELD(size_t, string, HT_PY_OBJECT_SIZE);
    length = length < room ? length : room;
    uintptr_t data =
        string + (state & HT_PY_STRING_ASCII ? layout->ascii_data : layout->string_data);
    if (!length || !ht_reader_has_range(reader, data, length * width))
        return stpcpy(out, UNKNOWN_TEXT);
    if (state & HT_PY_STRING_ASCII && *(const char *)data)
        return mempcpy(out, (const char *)data, strnlen((const char *)data, length));
    const char *limit = out + room - LONGEST_CHARACTER;
    for (size_t i = 0; i < length && out <= limit; i++)
        out = put_character(out, width == 1   ? ((const uint8_t *)data)[i]
                                 : width == 2 ? ((const uint16_t *)data)[i]
                                              : ((const uint32_t *)data)[i]);
    return out;
}

bool ht_python_describe(HtScriptStack *stack, const HtScriptFrame *frame,
                        HtScriptDescription *description)
{
    const HtPyLayout *layout = &ht_python.layout;
    HtReader *reader = &stack->reader;
    uintptr_t code = ht_python_code_of(layout, frame->handle);
    if (!ht_reader_has(reader, code, layout->code_units) ||
        HT_FIELD(uintptr_t, code, HT_PY_OBJECT_TYPE) != ht_python.code_type)
        return false;
    uintptr_t instruction = HT_FIELD(uintptr_t, frame->handle, layout->frame_instruction);
    intptr_t offset = (intptr_t)(instruction - code - layout->code_units) / HT_PY_CODE_UNIT;
    /* A call that has not begun, such as one that only makes a generator, is still its caller's. */
    if (HT_FIELD(uint8_t, frame->handle, layout->frame_owner) != HT_PY_OWNER_GENERATOR &&
        offset < HT_FIELD(int, code, layout->code_first_traced))
        return false;
    description->line = find_line(stack, code, offset < 0 ? 0 : (size_t)offset);

    char *text = description->text;
    char *end = put_string(reader, HT_FIELD(uintptr_t, code, HT_PY_CODE_NAME), text, LONGEST_NAME);
    *end++ = '\0';
    end = put_string(reader, HT_FIELD(uintptr_t, code, HT_PY_CODE_FILE), end,
                     sizeof description->text - (size_t)(end - text));
    description->length = (size_t)(end - text);
    return true;
}
