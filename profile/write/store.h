/* The file of a recording that is being written: a queue of rows, and the thread that compresses
 * their columns and hands them to SQLite. Rows are stored in the order in which they were put.
 * Any thread may put rows. After the first failure, rows are dropped. */
#pragma once

#include "profile/format/column.h"

typedef struct HtStore HtStore;

typedef struct {
    enum {
        HT_VALUE_NULL,
        HT_VALUE_NUMBER,
        HT_VALUE_TEXT,
        HT_VALUE_COLUMN
    } type;
    union {
        uint64_t number;
        char *text;
        HtColumn column;
    };
} HtValue;

static inline HtValue ht_number(uint64_t number)
{
    return (HtValue){HT_VALUE_NUMBER, .number = number};
}

static inline HtValue ht_number_if(bool known, uint64_t number)
{
    return known ? ht_number(number) : (HtValue){HT_VALUE_NULL};
}

/* 0 becomes NULL. */
static inline HtValue ht_id(uint64_t id)
{
    return ht_number_if(id != 0, id);
}

static inline HtValue ht_text(const char *text)
{
    return (HtValue){text ? HT_VALUE_TEXT : HT_VALUE_NULL, .text = g_strdup(text)};
}

/* Takes the column's contents, and leaves it empty. */
static inline HtValue ht_take_column(HtColumn *column)
{
    HtValue value = {HT_VALUE_COLUMN, .column = *column};
    *column = (HtColumn){0};
    return value;
}

/* The file appears at once and whole, with the schema and whatever `first_sql` inserts. */
HtStore *ht_store_create(const char *path, const char *first_sql, GError **error);

/* `sql` must be a string literal. The values are consumed. */
void ht_store_put_values(HtStore *store, const char *sql, HtValue *values, size_t count);
#define HT_STORE_PUT(store, sql, ...)                                                              \
    ht_store_put_values(store, sql, (HtValue[]){__VA_ARGS__},                                      \
                        sizeof((HtValue[]){__VA_ARGS__}) / sizeof(HtValue))

void ht_store_commit(HtStore *store);
bool ht_store_failed(HtStore *store);

/* Commits, waits for the queue to empty, and leaves a single file. */
bool ht_store_finish(HtStore *store, GError **error);

/* Without ht_store_finish(), what followed the last commit is discarded. */
void ht_store_free(HtStore *store);
