/* A user's own SQL, read-only, with virtual tables that open up the blobs: `stacks`,
 * `stack_frames`, `allocations` and `holders`. docs/reference/sql.md lists their columns. */
#pragma once

#include "profile/analysis/selection.h"

/* A recording can have one query at a time, which must not outlive it. */
typedef struct HtQuery HtQuery;

/* `selection` narrows the virtual tables; it may be NULL, and must outlive the query. A fault in
 * the SQL is HT_ERROR_USAGE. */
HtQuery *ht_query_new(const HtRecording *recording, const HtSelection *selection, const char *sql,
                      GError **error);
void ht_query_free(HtQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtQuery, ht_query_free)

int ht_query_column_count(const HtQuery *query);
const char *ht_query_column_name(const HtQuery *query, int column);

/* Whether it reads any table that the selection narrows. */
bool ht_query_is_narrowed(const HtQuery *query);

/* Returns false after the last row, or after a failure, which ht_query_finish() then reports. */
bool ht_query_next(HtQuery *query);
bool ht_query_finish(HtQuery *query, GError **error);

typedef enum {
    HT_FIELD_NULL,
    HT_FIELD_NUMBER,
    HT_FIELD_TEXT,
    HT_FIELD_BLOB,
} HtFieldType;

typedef struct {
    HtFieldType type;
    const char *data; /* a number's is its text; valid until the next row */
    size_t size;
} HtField;

HtField ht_query_field(HtQuery *query, int column);

/* For help: returns the columns of `stacks` that are costs, each after a comma. */
char *ht_query_stack_costs(void);
