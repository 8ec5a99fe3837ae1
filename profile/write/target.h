/* The path that a recording goes to: whether it may be written, and its first, empty version. */
#pragma once

#include "profile/write/row.h"

/* See ht_writer_check_path(). */
bool ht_target_check(const char *path, GError **error);

/* Puts a database in WAL mode there, with the schema and the row of the run. Returns a
 * descriptor whose lock tells others that the file is being written, or -1. */
int ht_target_create(const char *path, const HtRow *run, GError **error);

/* Gives an empty database the same. Returns SQLite's result. */
int ht_target_add_schema(sqlite3 *db, const HtRow *run);

/* Puts a copy of a whole database there. A failure leaves the path as it was. */
bool ht_target_save(const char *path, sqlite3 *db, GError **error);
