/* heaptrack's data files, formats 1 to 3: one record a line, with numbers in hexadecimal.
 *
 *   v PROGRAM FORMAT   X COMMAND   I PAGE_SIZE PAGES   S SUPPRESSION   A (attached)
 *   s TEXT                                         a string, from 1; format 3 has its length first
 *   i ADDRESS MODULE [FUNCTION [FILE LINE]...]     a code address, from 1, innermost frame first
 *   t ADDRESS CALLER                               a stack, from 1
 *   a SIZE STACK                                   a pair, from 0
 *   + PAIR   - PAIR   c MILLISECONDS   R PAGES */
#include "profile/import/importer.h"

#include "profile/base/error.h"
#include "profile/base/text.h"
#include "profile/import/live_blocks.h"

#include <inttypes.h>

enum {
    NEWEST_FORMAT = 3,
    FIRST_WITH_LENGTHS = 3,
    VERSION_WITH_IMPLIED_FORMAT = 0x10200,
    MOST_INLINED_FRAMES = 4096,
    COMMAND_LOOKAHEAD = 1 << 16,
    /* What an entry costs here, in the writer and in the reader. */
    STRING_BYTES = 32,
    FRAME_BYTES = 128,
    STACK_BYTES = 48,
    PAIR_BYTES = 128,
};

#define LONGEST_RUN_MS (UINT64_C(1) << 40)
#define MOST_PAGES (UINT64_C(1) << 32)
#define LARGEST_PAGE (UINT64_C(1) << 30)

typedef struct {
    const char *text;
    size_t length;
    uint32_t module; /* once it has been used as one */
} String;

typedef struct {
    uint32_t stack, depth;
} Trace;

typedef struct {
    uint64_t size;
    uint32_t stack, origin, list;
} Pair;

typedef struct {
    HtImporter *importer;
    uint64_t format, page_size;
    char *command;
    bool attached, has_trailer;
    GString *suppressions;
    GStringChunk *texts;
    GArray *strings, *traces, *pairs, *frames;
    uint32_t location_count;
    HtLiveBlocks live;
    uint64_t last_pair, allocated;
    uint64_t time, resident_due, highest_resident;
} Reader;

static void clear_reader(Reader *reader)
{
    g_free(reader->command);
    g_string_free(reader->suppressions, true);
    g_string_chunk_free(reader->texts);
    g_array_unref(reader->strings);
    g_array_unref(reader->traces);
    g_array_unref(reader->pairs);
    g_array_unref(reader->frames);
    ht_live_blocks_clear(&reader->live);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

/* Takes the next field, which must be below `limit`. */
static bool take(Reader *reader, const char **next, uint64_t limit, uint64_t *number)
{
    *number = 0;
    if (!ht_scan_number(next, 16, number))
        return ht_importer_reject(reader->importer, "a number is missing");
    return *number < limit || ht_importer_reject(reader->importer, "a number is out of range");
}

static bool take_last(Reader *reader, const char *next, uint64_t limit, uint64_t *number)
{
    return take(reader, &next, limit, number) &&
           (ht_scan_is_at_end(next) || ht_importer_reject(reader->importer, "it is too long"));
}

/* The command and the way of starting come before anything that needs the writer. */
static bool begin(Reader *reader)
{
    HtRunRow run = {
        .command = reader->command ?: "",
        .source = ht_run_source_name(HT_RUN_SOURCE_HEAPTRACK),
    };
    return reader->importer->writer ||
           ht_importer_begin(reader->importer, run, NULL, reader->attached);
}

/* An argument with a newline spills into the next lines, up to the record that always follows. */
static bool read_command(Reader *reader, const char *text)
{
    if (reader->command)
        return ht_importer_reject(reader->importer, "a second recording begins");
    GString *command = g_string_new(text);
    size_t size;
    const char *rest = ht_source_peek(reader->importer->source, COMMAND_LOOKAHEAD, &size);
    const char *end = memmem(rest, MIN(size, COMMAND_LOOKAHEAD), "\nI ", 3);
    if (end && !(rest[1] == ' ' && strchr("ISsitacR", rest[0]))) {
        g_string_append_len(g_string_append_c(command, '\n'), rest, end - rest);
        ht_source_skip(reader->importer->source, (size_t)(end - rest));
    }
    reader->command = g_string_free(command, false);
    return true;
}

static bool read_suppression(Reader *reader, const char *text)
{
    const char *next = text;
    uint64_t length;
    if (ht_scan_number(&next, 16, &length) && *next == ' ' && strlen(next + 1) == length)
        text = next + 1;
    g_string_append_c(g_string_append(reader->suppressions, text), '\n');
    return ht_importer_charge(reader->importer, 2 * strlen(text) + 2);
}

static bool read_string(Reader *reader, const char *next)
{
    uint64_t length = 0;
    if (reader->format >= FIRST_WITH_LENGTHS) {
        if (!take(reader, &next, HT_SOURCE_LONGEST_LINE, &length))
            return false;
        next += *next == ' ';
    }
    g_autoptr(GString) text = g_string_new(next);
    for (HtLine line; text->len < length; reader->importer->line_number++) {
        if (!ht_source_read_line(reader->importer->source, &line))
            return false;
        g_string_append(g_string_append_c(text, '\n'), line.text);
    }
    if (reader->format >= FIRST_WITH_LENGTHS && !ht_scan_is_at_end(text->str + length))
        return ht_importer_reject(reader->importer, "a string is longer than it says");
    if (reader->format >= FIRST_WITH_LENGTHS)
        g_string_truncate(text, length);
    String string = {g_string_chunk_insert(reader->texts, text->str), text->len};
    g_array_append_val(reader->strings, string);
    return ht_importer_charge(reader->importer, STRING_BYTES + text->len);
}

static bool take_string(Reader *reader, const char **next, String **string)
{
    uint64_t index = 0;
    if (!ht_scan_is_at_end(*next) && !take(reader, next, reader->strings->len, &index))
        return false;
    *string = &g_array_index(reader->strings, String, index);
    return true;
}

static bool take_frame(Reader *reader, const char **next, const char *unnamed)
{
    String *function, *file;
    uint64_t line = 0;
    if (!take_string(reader, next, &function) || !take_string(reader, next, &file) ||
        (!ht_scan_is_at_end(*next) && !take(reader, next, UINT64_MAX, &line)))
        return false;
    if (reader->frames->len == MOST_INLINED_FRAMES)
        return ht_importer_reject(reader->importer, "an address has over 4,096 inlined frames");
    HtFrameText frame = {
        .name = function->length ? function->text : unnamed,
        .named = function->length > 0,
        .file = file->length ? file->text : NULL,
        .line = line <= INT32_MAX ? (uint32_t)line : 0,
    };
    g_array_append_val(reader->frames, frame);
    return ht_importer_charge(reader->importer, FRAME_BYTES + function->length + file->length);
}

static bool read_location(Reader *reader, const char *next)
{
    uint64_t address;
    String *module;
    if (!ht_scan_number(&next, 16, &address))
        return ht_importer_reject(reader->importer, "an address is missing");
    if (!take_string(reader, &next, &module) ||
        !ht_importer_charge(reader->importer, module->length))
        return false;
    /* The file has no load addresses, so this cannot be module+offset. */
    g_autofree char *unnamed =
        g_strdup_printf("%.*s%s0x%" PRIx64, NAME_MAX, ht_text_base_name(module->text),
                        module->length ? "@" : "", address);
    g_array_set_size(reader->frames, 0);
    do {
        if (!take_frame(reader, &next, unnamed))
            return false;
    } while (!ht_scan_is_at_end(next));

    HtWriter *writer = reader->importer->writer;
    if (module->length && !module->module)
        module->module = ht_writer_add_module(writer, module->text, NULL);
    reader->location_count = ht_writer_add_location(writer, module->module, address, NULL);
    ht_writer_set_frames(writer, reader->location_count, module->module,
                         (HtFrameText *)reader->frames->data, reader->frames->len);
    return true;
}

static bool read_trace(Reader *reader, const char *next)
{
    uint64_t location, caller = 0;
    if (!take(reader, &next, reader->location_count + UINT64_C(1), &location) ||
        !take_last(reader, next, reader->traces->len, &caller))
        return false;
    Trace trace = g_array_index(reader->traces, Trace, caller);
    if (trace.depth == HT_STACK_MAX_FRAMES)
        return ht_importer_reject(reader->importer, "a stack has over 16,384 frames");
    if (location)
        trace = (Trace){
            ht_writer_intern_stack(reader->importer->writer, trace.stack, (uint32_t)location),
            trace.depth + 1};
    g_array_append_val(reader->traces, trace);
    return ht_importer_charge(reader->importer, STACK_BYTES);
}

static bool read_pair(Reader *reader, const char *next)
{
    uint64_t size, trace;
    if (!take(reader, &next, HT_IMPORT_MOST, &size) ||
        !take_last(reader, next, reader->traces->len, &trace))
        return false;
    Pair pair = {size, g_array_index(reader->traces, Trace, trace).stack};
    g_array_append_val(reader->pairs, pair);
    return ht_importer_charge(reader->importer, PAIR_BYTES);
}

static bool read_allocation(Reader *reader, const char *next)
{
    HtImporter *importer = reader->importer;
    if (!take_last(reader, next, reader->pairs->len, &reader->last_pair))
        return false;
    Pair *pair = &g_array_index(reader->pairs, Pair, reader->last_pair);
    if ((reader->allocated += pair->size) >= HT_IMPORT_MOST)
        return ht_importer_reject(importer, "the sizes add up to more than any machine has");
    if (!pair->origin)
        pair->origin = ht_importer_origin(importer, pair->stack);
    uint64_t number =
        ht_writer_allocate(importer->writer, importer->process, pair->origin, pair->size);
    size_t memory = ht_live_blocks_push(&reader->live, &pair->list, number);
    return !memory || ht_importer_charge(importer, memory);
}

static bool read_free(Reader *reader, const char *next)
{
    HtImporter *importer = reader->importer;
    uint64_t index;
    if (!take_last(reader, next, reader->pairs->len, &index))
        return false;
    Pair *pair = &g_array_index(reader->pairs, Pair, index);
    if (!pair->list)
        return ht_importer_reject(importer, "it frees a block that is not allocated");
    HtBlock block = {ht_live_blocks_pop(&reader->live, &pair->list), pair->size, pair->origin};
    /* heaptrack's own rule, down to its using pair 0 for "none", so that the totals agree. */
    ht_writer_release(importer->writer, importer->process, &block, importer->thread,
                      index == reader->last_pair);
    reader->last_pair = 0;
    return true;
}

static bool read_clock(Reader *reader, const char *next)
{
    uint64_t milliseconds;
    if (!take_last(reader, next, LONGEST_RUN_MS, &milliseconds))
        return false;
    reader->time = MAX(reader->time, milliseconds * G_TIME_SPAN_MILLISECOND);
    ht_writer_set_time(reader->importer->writer, reader->time);
    return true;
}

static bool read_resident(Reader *reader, const char *next)
{
    uint64_t pages;
    if (!take_last(reader, next, MOST_PAGES, &pages))
        return false;
    if (reader->time >= reader->resident_due || pages > reader->highest_resident) {
        ht_writer_add_resident(reader->importer->writer, reader->time, pages * reader->page_size,
                               -1);
        reader->resident_due = reader->time + ht_writer_sample_interval(reader->time);
        reader->highest_resident = MAX(reader->highest_resident, pages);
    }
    return true;
}

static bool read_record(Reader *reader, const HtLine *line)
{
    char type = line->text[0];
    if (type == '#') {
        reader->has_trailer |= g_str_has_prefix(line->text, "# strings:");
        return true;
    }
    reader->has_trailer = false;
    if (!line->whole)
        return false;
    if (line->length > 1 && line->text[1] != ' ')
        return ht_importer_reject(reader->importer, "it is not a record");
    const char *rest = line->text + MIN(line->length, 2);
    switch (type) {
    case '+':
        return read_allocation(reader, rest);
    case '-':
        return read_free(reader, rest);
    case 'a':
        return begin(reader) && read_pair(reader, rest);
    case 't':
        return begin(reader) && read_trace(reader, rest);
    case 'i':
        return begin(reader) && read_location(reader, rest);
    case 'c':
        return begin(reader) && read_clock(reader, rest);
    case 'R':
        return begin(reader) && read_resident(reader, rest);
    case 's':
        return read_string(reader, rest);
    case 'S':
        return read_suppression(reader, rest);
    case 'X':
        return read_command(reader, rest);
    case 'I':
        return take(reader, &rest, LARGEST_PAGE, &reader->page_size);
    case 'A':
        reader->attached = true;
        return true;
    case 'x':
    case 'm':
        return ht_importer_note(reader->importer,
                                "is one of heaptrack's raw files, which must go through "
                                "heaptrack_interpret first");
    default:
        ht_importer_reject(reader->importer, "a record of an unknown type was left out");
        return true;
    }
}

static bool read_version(Reader *reader, GError **error)
{
    HtImporter *importer = reader->importer;
    HtLine line;
    uint64_t version;
    if (!ht_importer_read_line(importer, &line) || !line.whole)
        return ht_importer_fail(importer, error);
    const char *next = line.text + 1;
    if (!take(reader, &next, UINT64_MAX, &version))
        return ht_importer_fail(importer, error);
    if (!ht_scan_number(&next, 16, &reader->format))
        reader->format = version == VERSION_WITH_IMPLIED_FORMAT;
    if (reader->format < 1 || reader->format > NEWEST_FORMAT)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s has heaptrack's format %" PRIu64 ", and only formats 1 to %d can be "
                       "read; record the program again with heaptrack-c",
                       importer->name, reader->format, NEWEST_FORMAT);
    return true;
}

bool ht_import_heaptrack(HtImporter *importer, GError **error)
{
    g_auto(Reader) reader = {
        .importer = importer,
        .page_size = 4096,
        .suppressions = g_string_new(NULL),
        .texts = g_string_chunk_new(1 << 16),
        .strings = g_array_new(false, false, sizeof(String)),
        .traces = g_array_set_size(g_array_new(false, true, sizeof(Trace)), 1),
        .pairs = g_array_new(false, false, sizeof(Pair)),
        .frames = g_array_new(false, false, sizeof(HtFrameText)),
    };
    g_array_append_vals(reader.strings, &(String){""}, 1);
    if (!read_version(&reader, error))
        return false;
    for (HtLine line; ht_importer_read_line(importer, &line) && read_record(&reader, &line);)
        continue;
    if (!reader.has_trailer)
        ht_importer_note(importer, "is cut short: it lacks heaptrack's closing lines");
    /* As heaptrack has it, the run lasts to the end of its last millisecond. */
    if (!importer->error && begin(&reader))
        ht_writer_set_time(importer->writer, reader.time + G_TIME_SPAN_MILLISECOND);
    return ht_importer_finish(importer, reader.suppressions->len ? reader.suppressions->str : NULL,
                              error);
}
