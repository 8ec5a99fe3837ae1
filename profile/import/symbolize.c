#include "profile/import/symbolize.h"

#include "profile/base/error.h"
#include "profile/base/files.h"
#include "profile/import/function_costs.h"
#include "profile/read/private.h"
#include "profile/write/database_file.h"
#include "profile/write/row.h"

enum {
    FIRST_FORMAT_WITH_DIGESTS = 3
};

/* The recording's functions and frames are written anew. Its files are only added to, which keeps
 * the digests that were taken during the run. */
typedef struct {
    const HtRecording *recording;
    sqlite3 *db;
    bool has_digests;
    int result; /* SQLite's first failure */
    sqlite3_stmt *statements[HT_ROW_KIND_COUNT];
    GHashTable *functions, *files; /* ids by module and symbol; by path */
    uint32_t file_count;
} Copy;

static void finalize_statements(Copy *copy)
{
    for (size_t i = 0; i < HT_ROW_KIND_COUNT; i++)
        sqlite3_finalize(g_steal_pointer(&copy->statements[i]));
}

static void clear_copy(Copy *copy)
{
    finalize_statements(copy);
    sqlite3_close(copy->db);
    g_hash_table_unref(copy->functions);
    g_hash_table_unref(copy->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, clear_copy)

static void execute(Copy *copy, const char *sql)
{
    copy->result = copy->result ?: sqlite3_exec(copy->db, sql, NULL, NULL, NULL);
}

static void put(Copy *copy, HtRow row)
{
    copy->result = copy->result ?: ht_row_execute(&row, copy->db, &copy->statements[row.kind]);
    ht_row_clear(&row);
}

static bool check(const Copy *copy, GError **error)
{
    return copy->result == SQLITE_OK ||
           ht_fail(error, HT_ERROR_FAILED,
                   "cannot work on a temporary copy of %s: %s; TMPDIR names the folder for it",
                   copy->recording->path, ht_database_cause(copy->db, copy->result));
}

static bool make_copy(Copy *copy, GError **error)
{
    g_autoptr(HtDatabase) original = ht_recording_connect(copy->recording, error);
    if (!original)
        return false;
    copy->has_digests = original->version >= FIRST_FORMAT_WITH_DIGESTS;
    copy->result =
        sqlite3_open_v2("", &copy->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, NULL)
            ?: ht_database_copy(original->connection, copy->db);
    if (!check(copy, error))
        return false;
    /* The file may be anyone's, so nothing of its schema may run. */
    sqlite3_db_config(copy->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(copy->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    execute(copy, "PRAGMA ignore_check_constraints = ON; BEGIN; "
                  "DELETE FROM function_costs; DELETE FROM frames; DELETE FROM functions");
    for (uint32_t id = 1; id <= copy->recording->file_count; id++)
        g_hash_table_insert(copy->files, g_strdup(copy->recording->files[id]),
                            GUINT_TO_POINTER(id));
    copy->file_count = copy->recording->file_count;
    return check(copy, error);
}

static uint32_t intern_function(Copy *copy, uint32_t module, const HtFrameText *frame)
{
    g_autofree char *key = g_strdup_printf("%u %s", module, frame->mangled ?: frame->name);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(copy->functions, key));
    if (id)
        return id;
    id = g_hash_table_size(copy->functions) + 1;
    g_hash_table_insert(copy->functions, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    put(copy, HT_ROW(HT_ROW_FUNCTION, ht_number(id), ht_id(module), ht_text(frame->name),
                     ht_text(frame->mangled), ht_number(frame->named)));
    return id;
}

/* A digest stands for the file as it was during the run. Only a file on the host of the run can be
 * that, and only if it is older. An edit since the build shows only against the module's date. */
static char *read_source_of_run(const HtRecording *recording, uint32_t module, const char *path,
                                struct stat *status)
{
    if (!recording->modules[module].modified || g_strcmp0(recording->run.host, g_get_host_name()))
        return NULL;
    g_autofree char *text = ht_source_text_read(path, status);
    return text && ht_modified_time(status) <= recording->run.started_at ? g_steal_pointer(&text)
                                                                         : NULL;
}

static void add_file_with_digest(Copy *copy, uint32_t id, uint32_t module, const char *path)
{
    struct stat status = {0};
    g_autofree char *text = read_source_of_run(copy->recording, module, path, &status);
    g_autofree char *checksum = text ? ht_source_checksum(text, (size_t)status.st_size) : NULL;
    put(copy, HT_ROW(HT_ROW_FILE, ht_number(id), ht_text(path), ht_text(checksum),
                     ht_number_if(checksum, (uint64_t)status.st_size),
                     ht_number_if(checksum, (uint64_t)ht_modified_time(&status))));
}

static uint32_t intern_file(Copy *copy, uint32_t module, const char *path)
{
    uint32_t id = path ? GPOINTER_TO_UINT(g_hash_table_lookup(copy->files, path)) : 0;
    if (id || !path)
        return id;
    id = ++copy->file_count;
    g_hash_table_insert(copy->files, g_strdup(path), GUINT_TO_POINTER(id));
    if (copy->has_digests) {
        add_file_with_digest(copy, id, module, path);
    } else {
        char *sql = sqlite3_mprintf("INSERT INTO files (id, path) VALUES (%u, %Q)", id, path);
        execute(copy, sql);
        sqlite3_free(sql);
    }
    return id;
}

static void list_old_frames(const HtRecording *recording, const HtLocation *location, GArray *list)
{
    g_array_set_size(list, 0);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const HtFrame *frame = &recording->frames[location->first_frame + i];
        const HtFunction *function = &recording->functions[frame->symbol];
        HtFrameText text = {
            .name = function->name,
            .mangled = function->mangled == function->name ? NULL : function->mangled,
            .named = function->named,
            .file = frame->file ? recording->files[frame->file] : NULL,
            .line = frame->line,
        };
        g_array_append_val(list, text);
    }
}

typedef struct {
    size_t names, places;
} Knowledge;

static Knowledge knowledge_of(const HtFrameText *frames, size_t count)
{
    Knowledge knowledge = {0};
    for (size_t i = 0; i < count; i++) {
        knowledge.names += frames[i].named;
        knowledge.places += frames[i].file != NULL;
    }
    return knowledge;
}

static bool says_more(Knowledge found, Knowledge old)
{
    return found.names >= old.names && found.places >= old.places &&
           found.names + found.places > old.names + old.places;
}

static void name_locations(Copy *copy, const HtImportSymbols *symbols, HtSymbolized *result)
{
    const HtRecording *recording = copy->recording;
    g_autoptr(GArray) old = g_array_new(false, false, sizeof(HtFrameText));
    for (uint32_t id = 1; id <= recording->location_count; id++) {
        const HtLocation *location = &recording->locations[id];
        list_old_frames(recording, location, old);
        const HtFrameText *frames = (HtFrameText *)old->data, *found;
        size_t count = old->len;
        const HtModule *module = &recording->modules[location->module];
        if (location->module && !ht_module_kind_is_named_by_runtime(module->kind)) {
            HtImportModule wanted = {location->module, module->path, module->build_id};
            size_t found_count =
                symbols->frames_of(symbols->data, &wanted, location->address, &found);
            if (says_more(knowledge_of(found, found_count), knowledge_of(frames, count))) {
                frames = found;
                count = found_count;
                result->improved++;
            }
            result->locations++;
            result->unnamed += !frames[count - 1].named;
        }
        for (size_t depth = 0; depth < count; depth++) {
            uint32_t function = intern_function(copy, location->module, &frames[depth]);
            uint32_t file = intern_file(copy, location->module, frames[depth].file);
            put(copy, HT_ROW(HT_ROW_FRAME, ht_number(id), ht_number(depth), ht_number(function),
                             ht_id(file), ht_id(frames[depth].line)));
        }
    }
}

HtRecording *ht_symbolize_open(const char *path, GError **error)
{
    if (ht_import_recognises(path)) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "%s is not a recording yet; 'heaptrack-c import' makes one of it, with names",
                    path);
        return NULL;
    }
    g_autoptr(HtRecording) recording = ht_recording_read(path, &(HtOpenOptions){0}, error);
    if (!recording)
        return NULL;
    if (recording->run.live)
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "%s is still being recorded; wait until it is finished", path);
    else if (recording->run.imported_from)
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "%s was imported from %s, which does not say which builds were run; import "
                    "that file again instead",
                    path, recording->run.imported_from);
    else
        return g_steal_pointer(&recording);
    return NULL;
}

/* Another run may have taken the path since the recording was opened. */
static bool is_still_there(const HtRecording *recording, GError **error)
{
    g_autoptr(HtDatabase) now = ht_database_open(recording->path, recording->path, error);
    if (!now)
        return false;
    g_auto(HtRows) rows = ht_rows_select(now, NULL, "started_at", "run", " ");
    return (ht_rows_next(&rows) && (int64_t)ht_rows_bits(&rows) == recording->run.started_at) ||
           ht_fail(error, HT_ERROR_FAILED, "%s has been replaced meanwhile; try again",
                   recording->path);
}

bool ht_symbolize(const HtRecording *recording, const HtImportSymbols *symbols, const char *output,
                  HtSymbolized *result, GError **error)
{
    *result = (HtSymbolized){0};
    g_auto(Copy) copy = {
        .recording = recording,
        .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!make_copy(&copy, error))
        return false;
    bool in_place = ht_is_same_file(recording->path, output);
    g_autoptr(HtDestination) destination = ht_destination_claim(output, &ht_database_kind, error);
    if (!destination || (in_place && !is_still_there(recording, error)))
        return false;
    name_locations(&copy, symbols, result);
    if (in_place && !result->improved)
        return true;
    finalize_statements(&copy);
    execute(&copy, "COMMIT");
    if (!check(&copy, error))
        return false;
    sqlite3 *db = g_steal_pointer(&copy.db);
    g_autoptr(HtRecording) named =
        ht_recording_open_connection(db, output, &(HtOpenOptions){0}, error);
    result->written = named && ht_import_function_costs(named, error) &&
                      ht_destination_replace(destination, ht_database_contents(db), error);
    return result->written;
}
