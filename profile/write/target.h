/* The path that a recording goes to: whether it may be written, and its first, empty version. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* See ht_writer_check_path(). */
bool ht_target_check(const char *path, GError **error);

/* Puts a database in WAL mode there, with the schema and whatever `first_sql` inserts. Returns a
 * descriptor whose lock tells others that the file is being written, or -1. */
int ht_target_create(const char *path, const char *first_sql, GError **error);
