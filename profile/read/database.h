/* Read-only, distrustful access to a recording's tables. Private to profile/. */
#pragma once

#include "profile/format/chunk.h"
#include "profile/format/format.h"

#include <gio/gio.h>
#include <sqlite3.h>

/* A connection inside one read transaction, so it sees one commit. Counted; any thread may use it.
 */
typedef struct {
    sqlite3 *connection;
    char *name;         /* for messages */
    uint32_t version;   /* of the format */
    uint64_t file_size; /* with the write-ahead log */
    bool shared;        /* still in WAL mode, where an open connection hinders the recorder */
    bool locked;        /* by its recorder, just before the transaction began */
    int log_lock;       /* a descriptor that holds HT_LOCK_LOG_READERS, or -1 */
} HtDatabase;

/* Refuses, naming the cause, whatever is not a recording that this version can read. */
HtDatabase *ht_database_open(const char *path, const char *name, GError **error);
/* The same for a file that this process is writing; see HtOpenOptions. */
HtDatabase *ht_database_open_own(const char *path, const char *name, GError **error);
/* Waits a few seconds at most for the file's recorder to let go of it. */
void ht_database_await_recorder(const char *path);
/* Takes over the connection to a database that this process has made. */
HtDatabase *ht_database_adopt(sqlite3 *connection, const char *name);
HtDatabase *ht_database_ref(HtDatabase *database);
void ht_database_unref(HtDatabase *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtDatabase, ht_database_unref)

/* Older files lack the tables that came later. */
bool ht_database_has_table(HtDatabase *database, const char *table);

/* Says that the file called `name` is damaged, and how. Returns false. */
bool ht_fail_damaged(GError **error, const char *name, const char *how);

/* The rows of a query. Each getter takes the next column of the current row.
 *
 * The first failure sticks: after it getters return harmless values and ht_rows_next() returns
 * false, so a loop needs one check, with ht_rows_finish(). */
typedef struct {
    HtDatabase *database;
    const char *table;
    sqlite3_stmt *statement;
    GCancellable *cancellable;
    int column;
    uint64_t count; /* of rows so far */
    GError *error;
} HtRows;

/* Runs "SELECT `columns` FROM `table` `rest`". */
HtRows ht_rows_select(HtDatabase *database, GCancellable *cancellable, const char *columns,
                      const char *table, const char *rest, ...) G_GNUC_PRINTF(5, 6);
void ht_rows_clear(HtRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtRows, ht_rows_clear)

bool ht_rows_next(HtRows *rows);
bool ht_rows_finish(HtRows *rows, GError **error);

/* Marks the table as damaged unless `sound`. Returns whether all is still well. */
bool ht_rows_require(HtRows *rows, bool sound, const char *otherwise);
/* The same for a decoder's error, which may be NULL, and is taken over. */
bool ht_rows_take_error(HtRows *rows, GError **cause);

bool ht_rows_is_null(const HtRows *rows); /* looks at the next column without taking it */
uint64_t ht_rows_bits(HtRows *rows);      /* any integer; NULL is 0 */
uint64_t ht_rows_at_most(HtRows *rows, uint64_t most);
uint64_t ht_rows_number(HtRows *rows);             /* any that is not negative */
uint32_t ht_rows_id(HtRows *rows, uint32_t count); /* from 1 to `count` */
void ht_rows_own_id(HtRows *rows);                 /* must be the row's number */
const char *ht_rows_text(HtRows *rows);            /* until the next row; may be NULL */
HtBlob ht_rows_blob(HtRows *rows);

/* Takes a word that must name one of `count` kinds; see HT_KIND_OF_WORD(). */
#define HT_ROWS_KIND(rows, name_of, count)                                                         \
    ht_rows_check_kind(rows, HT_KIND_OF_WORD(ht_rows_text(rows), name_of, count), count)
unsigned ht_rows_check_kind(HtRows *rows, unsigned kind, unsigned count);

/* Unpacks a column of exactly `count` numbers, and later checks that they were all there. */
bool ht_rows_open_column(HtRows *rows, HtColumnReader *reader, uint64_t count);
bool ht_rows_finish_column(HtRows *rows, const HtColumnReader *reader);
