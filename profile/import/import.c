#include "profile/import/importer.h"

#include "profile/base/error.h"
#include "profile/format/raw.h"
#include "profile/import/function_costs.h"
#include "profile/read/private.h"
#include "profile/write/database_file.h"

#include <sys/stat.h>

enum {
    SNIFFED_BYTES = 4096
};

typedef struct {
    const char *start;
    bool (*import)(HtImporter *importer, GError **error);
    const char *without_symbols; /* what such a file is, if it holds no names */
} Format;

static const Format formats[] = {
    {"v ", ht_import_heaptrack},
    {"desc:", ht_import_massif},
    {"cmd:", ht_import_massif},
    {"heap profile:", ht_import_gperftools, "a gperftools profile"},
    {"heap_v2/", ht_import_jemalloc, "a jemalloc profile"},
    {HT_RAW_MAGIC, ht_import_raw, "a raw recording"},
};

/* The length of the byte order mark, blank lines and comments that an editor may have put first. */
static size_t preamble_length(const char *start, size_t size)
{
    size_t at = size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (bool comment = false; at < size; at++) {
        comment = start[at] == '#' || (comment && start[at] != '\n');
        if (!comment && !g_ascii_isspace(start[at]))
            break;
    }
    return at;
}

static const Format *find_format(HtImporter *importer)
{
    size_t size;
    const char *start = ht_source_peek(importer->source, SNIFFED_BYTES, &size);
    size_t skipped = preamble_length(start, size);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        size_t length = strlen(formats[i].start);
        if (size - skipped < length || memcmp(start + skipped, formats[i].start, length) != 0)
            continue;
        for (size_t at = 0; at < skipped; at++)
            importer->line_number += start[at] == '\n';
        ht_source_skip(importer->source, skipped);
        return &formats[i];
    }
    return NULL;
}

/* Those that are not read, by their first bytes. */
static const struct {
    const char *start, *name, *tool;
} compressions[] = {
    {"\xfd"
     "7zXZ",
     "xz", "xz -dc"},
    {"BZh", "bzip2", "bzip2 -dc"},
    {"\x04\x22\x4d\x18", "lz4", "lz4 -dc"},
    {"LZIP", "lzip", "lzip -dc"},
    {"\x89LZO", "lzop", "lzop -dc"},
    {"\x1f\x9d", "compress", "gzip -dc"},
    {"PK\x03\x04", "zip", "unzip -p"},
    {"7z\xbc\xaf", "7-Zip", "7z e -so"},
};

/* Returns false if it has set `error`. */
static bool check_compression(HtImporter *importer, GError **error)
{
    size_t size;
    const char *start = ht_source_peek(importer->source, SNIFFED_BYTES, &size);
    for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++) {
        size_t length = strlen(compressions[i].start);
        if (size >= length && memcmp(start, compressions[i].start, length) == 0)
            return ht_fail(
                error, HT_ERROR_FAILED,
                "%s is compressed with %s, and only gzip and zstd are read; unpack it with '%s'",
                importer->name, compressions[i].name, compressions[i].tool);
    }
    return true;
}

static bool fail_unknown(HtImporter *importer, GError **error)
{
    static const char database[] = "SQLite format 3";
    size_t size;
    const char *start = ht_source_peek(importer->source, sizeof database, &size);
    if (ht_source_problem(importer->source))
        return ht_importer_fail(importer, error);
    if (size == 0)
        return ht_fail(error, HT_ERROR_FAILED, "%s is empty", importer->name);
    if (size >= sizeof database && memcmp(start, database, sizeof database) == 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is a database already, and needs no import; 'heaptrack-c report' reads "
                       "it if it is not compressed",
                       importer->name);
    return check_compression(importer, error) &&
           ht_fail(
               error, HT_ERROR_FAILED,
               "%s is not a heaptrack, gperftools, jemalloc or massif file, nor a raw recording",
               importer->name);
}

static void clear_importer(HtImporter *importer)
{
    g_clear_pointer(&importer->writer, ht_writer_free);
    g_clear_pointer(&importer->source, ht_source_free);
    g_clear_pointer(&importer->origins, g_array_unref);
    g_clear_error(&importer->error);
    g_free(importer->problem);
    sqlite3_close(importer->connection);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtImporter, clear_importer)

bool ht_import_recognises(const char *path)
{
    struct stat status;
    if (g_str_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    g_auto(HtImporter) importer = {.source = ht_source_open(path, &(HtOpenOptions){0}, NULL)};
    /* A compressed file that is cut within its first block gets the better message from here. */
    return importer.source && (find_format(&importer) || ht_source_problem(importer.source) ||
                               !check_compression(&importer, NULL));
}

static bool fill(HtImporter *importer, const Format *format, GError **error)
{
    if (format->without_symbols && !importer->symbols)
        return ht_fail(error, HT_ERROR_FAILED,
                       "%s is %s, which has no function names yet; 'heaptrack-c import' turns it "
                       "into a recording",
                       importer->name, format->without_symbols);
    if (sqlite3_open_v2("", &importer->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX,
                        NULL) != SQLITE_OK)
        return ht_fail(error, HT_ERROR_FAILED, "cannot make a temporary database: %s",
                       sqlite3_errmsg(importer->connection));
    bool filled = format->import(importer, error);
    g_clear_pointer(&importer->writer, ht_writer_free);
    return filled;
}

HtRecording *ht_import(const char *path, const HtOpenOptions *options,
                       const HtImportSymbols *symbols, GError **error)
{
    g_auto(HtImporter) importer = {
        .name = g_str_equal(path, "-") ? "standard input" : path,
        .symbols = symbols,
        .source = ht_source_open(path, options, error),
    };
    if (!importer.source)
        return NULL;
    g_autoptr(GError) cause = NULL;
    const Format *format = find_format(&importer);
    bool filled = format ? fill(&importer, format, &cause) : fail_unknown(&importer, &cause);
    if (g_cancellable_set_error_if_cancelled(options->cancellable, error))
        return NULL;
    if (!format || !filled) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_autoptr(HtRecording) recording = ht_recording_open_connection(
        g_steal_pointer(&importer.connection), importer.name, options, error);
    if (recording && format->import == ht_import_raw && !ht_import_function_costs(recording, error))
        return NULL;
    return g_steal_pointer(&recording);
}

bool ht_import_save(const HtRecording *recording, const char *path, GError **error)
{
    g_autoptr(HtDestination) destination = ht_destination_claim(path, &ht_database_kind, error);
    HtContents contents = ht_database_contents(recording->private->database->connection);
    return destination && ht_destination_replace(destination, contents, error);
}
