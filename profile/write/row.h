/* The rows that make a recording: each is a statement from a fixed table, and its values. */
#pragma once

#include "profile/format/column.h"

#include <sqlite3.h>

/* Raw recordings hold these numbers and those of the value types, so add only at the end. */
typedef enum {
    HT_ROW_COMMIT,
    HT_ROW_RUN,
    HT_ROW_PROCESS,
    HT_ROW_PROCESS_TOTALS,
    HT_ROW_PROCESS_END,
    HT_ROW_THREAD,
    HT_ROW_THREAD_NAME,
    HT_ROW_MODULE,
    HT_ROW_PROCESS_MODULE,
    HT_ROW_LOCATION,
    HT_ROW_FUNCTION,
    HT_ROW_FILE,
    HT_ROW_FRAME,
    HT_ROW_FUNCTION_COSTS,
    HT_ROW_RESIDENT,
    HT_ROW_TIMELINE,
    HT_ROW_RUN_TOTALS,
    HT_ROW_RUN_END,
    HT_ROW_STACK_NODES,
    HT_ROW_ORIGINS,
    HT_ROW_ORIGIN_COSTS,
    HT_ROW_CHUNK,
    HT_ROW_CHECKPOINT,
    HT_ROW_SLICE,
    HT_ROW_SCAN,
    HT_ROW_LEAK,
    HT_ROW_LEAK_NODE,
    HT_ROW_MARK,
    HT_ROW_MAPPING,
    HT_ROW_FATAL_STACK,
    HT_ROW_MODULE_TIME,
    HT_ROW_UNACCOUNTED,
    HT_ROW_RSS,
    HT_ROW_HOLDER_NAME,
    HT_ROW_HOLDER_TREE,
    HT_ROW_RUNTIME_MODULE,
    HT_ROW_RUNTIME_FRAME,
    HT_ROW_BAD_CALL,
    HT_ROW_TEST,
    HT_ROW_PROCESS_TEST,
    HT_ROW_THREAD_TEST,
    HT_ROW_LEAK_TEST,
    HT_ROW_PYTHON_SCAN,
    HT_ROW_LOCATION_MODULE,
    HT_ROW_CPU_SLICE,
    HT_ROW_UNSAMPLED,
    HT_ROW_CAP,
    HT_ROW_SHARED_PROCESS,
    HT_ROW_LEFTOVERS,
    HT_ROW_SHARED_THREAD,
    HT_ROW_PROCESS_AGAIN,
    HT_ROW_SAMPLING,
    HT_ROW_SAMPLED_ORIGIN,
    HT_ROW_MERGED_CPU_SLICE,
    HT_ROW_KIND_COUNT,
} HtRowKind;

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

typedef struct {
    HtRowKind kind;
    size_t count;
    HtValue *values;
} HtRow;

#define HT_ROW(kind, ...)                                                                          \
    ((HtRow){kind, sizeof((HtValue[]){__VA_ARGS__}) / sizeof(HtValue), (HtValue[]){__VA_ARGS__}})

/* Frees what the values own. */
void ht_row_clear(const HtRow *row);

/* Carries the row out, and returns SQLite's result. `statement` is prepared if it is NULL, and
 * serves for further rows of the kind. Not for HT_ROW_COMMIT. */
int ht_row_execute(const HtRow *row, sqlite3 *db, sqlite3_stmt **statement);
