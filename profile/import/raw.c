/* Raw recordings (see profile/format/raw.h): replays the rows, then names the locations. The rows
 * are only checked to be rows; the reader, which distrusts any file, checks what they say. */
#include "profile/import/importer.h"

#include "profile/base/error.h"
#include "profile/format/raw.h"
#include "profile/write/names.h"

enum {
    MOST_VALUES = 32,
    LARGEST_VALUE = 900 << 20, /* SQLite stores up to a billion bytes */
    LOCATION_BYTES = 256,
};

typedef struct {
    uint32_t module;
    uint64_t address;
    HtFrameText given; /* by a runtime; else it has no name */
} Location;

typedef struct {
    HtImporter *importer;
    HtSink *sink;
    GStringChunk *texts;
    GArray *modules, *locations; /* from index 0 */
    unsigned committed_locations;
    bool committed;
} Reader;

static void clear_reader(Reader *reader)
{
    if (reader->sink)
        reader->sink->free(reader->sink);
    g_string_chunk_free(reader->texts);
    g_array_unref(reader->modules);
    g_array_unref(reader->locations);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

static bool reject(Reader *reader)
{
    return ht_importer_note(reader->importer, "is damaged: a row makes no sense");
}

static bool read_number(Reader *reader, uint64_t most, uint64_t *number)
{
    size_t size;
    const char *bytes = ht_source_peek(reader->importer->source, HT_COLUMN_MAX_NUMBER_BYTES, &size);
    *number = 0;
    for (size_t i = 0; i < MIN(size, HT_COLUMN_MAX_NUMBER_BYTES); i++) {
        *number |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
        if (!(bytes[i] & 0x80)) {
            ht_source_skip(reader->importer->source, i + 1);
            return *number <= most || reject(reader);
        }
    }
    return size >= HT_COLUMN_MAX_NUMBER_BYTES && reject(reader);
}

/* Returns the bytes with a NUL behind them. Memory is taken as they come, since the length may lie.
 */
static char *read_bytes(Reader *reader, size_t *length)
{
    HtImporter *importer = reader->importer;
    uint64_t left, charged = importer->charged;
    if (!read_number(reader, LARGEST_VALUE, &left))
        return NULL;
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (size_t size; left; left -= size) {
        const char *data = ht_source_peek(importer->source, 1, &size);
        size = MIN(size, left);
        if (!size || !ht_importer_charge(importer, size))
            return NULL;
        g_string_append_len(bytes, data, (gssize)size);
        ht_source_skip(importer->source, size);
    }
    importer->charged = charged;
    *length = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), false);
}

static bool read_value(Reader *reader, HtValue *value)
{
    uint64_t type;
    if (!read_number(reader, HT_VALUE_COLUMN, &type))
        return false;
    *value = (HtValue){type};
    if (type == HT_VALUE_NULL || type == HT_VALUE_NUMBER)
        return type == HT_VALUE_NULL || read_number(reader, UINT64_MAX, &value->number);
    size_t length = 0;
    char *bytes = read_bytes(reader, &length);
    if (type == HT_VALUE_COLUMN) {
        value->column = (HtColumn){(uint8_t *)bytes, length, length};
        return bytes != NULL;
    }
    value->text = bytes;
    /* Text is not compressed again, and the reader keeps it. */
    return bytes && ht_importer_charge(reader->importer, length);
}

/* The row must be cleared even if this fails. */
static bool read_row(Reader *reader, HtRow *row)
{
    uint64_t kind, count;
    if (!read_number(reader, HT_ROW_KIND_COUNT - 1, &kind) ||
        !read_number(reader, MOST_VALUES, &count))
        return false;
    row->kind = (HtRowKind)kind;
    while (row->count < count) {
        row->values[row->count] = (HtValue){HT_VALUE_NULL};
        if (!read_value(reader, &row->values[row->count++]))
            return false;
    }
    return ht_importer_charge(reader->importer, count * sizeof(uint64_t));
}

static uint64_t number_at(const HtRow *row, size_t index)
{
    return index < row->count && row->values[index].type == HT_VALUE_NUMBER
               ? row->values[index].number
               : 0;
}

static const char *text_at(Reader *reader, const HtRow *row, size_t index)
{
    return index < row->count && row->values[index].type == HT_VALUE_TEXT
               ? g_string_chunk_insert(reader->texts, row->values[index].text)
               : NULL;
}

/* Keeps what naming the locations will need. */
static bool remember(Reader *reader, const HtRow *row)
{
    if (row->kind == HT_ROW_MODULE) {
        HtImportModule module = {reader->modules->len + 1, text_at(reader, row, 1),
                                 text_at(reader, row, 2)};
        g_array_append_val(reader->modules, module);
        return (number_at(row, 0) == module.module && module.path) || reject(reader);
    }
    if (row->kind == HT_ROW_LOCATION) {
        Location location = {(uint32_t)number_at(row, 1), number_at(row, 2)};
        g_array_append_val(reader->locations, location);
        return ((number_at(row, 0) == reader->locations->len &&
                 number_at(row, 1) <= reader->modules->len) ||
                reject(reader)) &&
               ht_importer_charge(reader->importer, LOCATION_BYTES);
    }
    if (row->kind == HT_ROW_LOCATION_MODULE) {
        uint64_t module = number_at(row, 0), index = number_at(row, 1) - 1;
        if (index >= reader->locations->len || module > reader->modules->len)
            return reject(reader);
        g_array_index(reader->locations, Location, index).module = (uint32_t)module;
    }
    if (row->kind == HT_ROW_RUNTIME_FRAME) {
        uint64_t index = number_at(row, 0) - 1;
        if (index >= reader->locations->len)
            return reject(reader);
        g_array_index(reader->locations, Location, index).given =
            (HtFrameText){.name = text_at(reader, row, 1),
                          .named = true,
                          .file = text_at(reader, row, 2),
                          .line = (uint32_t)number_at(row, 3)};
    }
    return true;
}

/* Returns false where the replay ends, and sets `error` if that is not the input's fault. */
static bool replay(Reader *reader, const HtRow *row, GError **error)
{
    if (row->kind == HT_ROW_FUNCTION || row->kind == HT_ROW_FILE || row->kind == HT_ROW_FRAME ||
        row->kind == HT_ROW_FUNCTION_COSTS)
        return true;
    if ((row->kind == HT_ROW_RUN) == (reader->sink != NULL))
        return reject(reader);
    if (!remember(reader, row) ||
        (row->kind == HT_ROW_COMMIT && !ht_source_is_verified(reader->importer->source)))
        return false;
    g_autoptr(GError) cause = NULL;
    if (reader->sink)
        reader->sink->write(reader->sink, row, &cause);
    else
        reader->sink = ht_sink_for_connection(reader->importer->connection, row, &cause);
    if (g_error_matches(cause, HT_ERROR, HT_ERROR_DAMAGED))
        return reject(reader);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (row->kind == HT_ROW_COMMIT) {
        reader->committed = true;
        reader->committed_locations = reader->locations->len;
    }
    return true;
}

static void explain_early_end(const HtImporter *importer)
{
    char *sql = sqlite3_mprintf(
        "UPDATE run SET problem = 'the raw recording ' || %Q WHERE NOT finished",
        ht_source_problem(importer->source) ?: importer->problem ?: "ends before its run did");
    sqlite3_exec(importer->connection, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
}

static bool name_locations(Reader *reader, GError **error)
{
    HtImporter *importer = reader->importer;
    HtStore *store = ht_store_new(ht_sink_for_connection(importer->connection, NULL, error), 0);
    HtNames *names = ht_names_new(store);
    for (unsigned i = 0; i < reader->committed_locations; i++) {
        Location location = g_array_index(reader->locations, Location, i);
        if (location.given.name) {
            ht_names_set_frames(names, i + 1, location.module, &location.given, 1);
            continue;
        }
        const HtImportModule *module =
            location.module ? &g_array_index(reader->modules, HtImportModule, location.module - 1)
                            : NULL;
        HtFoundFrames found;
        ht_importer_find_frames(importer, module, location.address, &found);
        if (!module && !location.address)
            found.unnamed = (HtFrameText){.name = HT_CUT_STACK_NAME, .named = true};
        ht_names_set_frames(names, i + 1, location.module, found.frames, found.count);
    }
    bool finished = ht_store_finish(store, error);
    ht_names_free(names);
    ht_store_free(store);
    return finished;
}

bool ht_import_raw(HtImporter *importer, GError **error)
{
    HtLine line;
    if (!ht_source_read_line(importer->source, &line) || !line.whole)
        return ht_importer_fail(importer, error);
    if (!g_ascii_string_to_unsigned(line.text + strlen(HT_RAW_MAGIC), 10, 1, HT_FORMAT_VERSION,
                                    NULL, NULL))
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is a raw recording of a newer format (%.8s); upgrade heaptrack-c",
                       importer->name, line.text + strlen(HT_RAW_MAGIC));
    g_auto(Reader) reader = {
        .importer = importer,
        .texts = g_string_chunk_new(1 << 12),
        .modules = g_array_new(false, false, sizeof(HtImportModule)),
        .locations = g_array_new(false, false, sizeof(Location)),
    };
    g_autoptr(GError) cause = NULL;
    for (bool going = true; going;) {
        HtValue values[MOST_VALUES];
        HtRow row = {.values = values};
        going = read_row(&reader, &row) && replay(&reader, &row, &cause);
        ht_row_clear(&row);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!reader.committed)
        return ht_importer_fail(importer, error);
    /* What came before the last commit is a recording, which says itself if it is unfinished. */
    reader.sink->free(reader.sink);
    reader.sink = NULL;
    explain_early_end(importer);
    return name_locations(&reader, error);
}
