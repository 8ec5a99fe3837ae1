#include "profile/write/origin_sums.h"

#include "profile/base/compare.h"

typedef struct {
    uint32_t origin;
    uint64_t values[HT_SUM_COUNT];
} Entry;

struct HtOriginSums {
    GArray *entries;
    GHashTable *numbers; /* by origin, its entry's index plus 1 */
};

/* How a table codes its values. */
typedef struct {
    const char *table, *columns;
    int count;
    bool is_signed;
} Layout;

static const Layout checkpoint_layout = {
    "checkpoints", "allocations, allocated, temporary, frees, freed", HT_SUM_COUNT};
static const Layout slice_layout = {"slices", "changes", 1, .is_signed = true};
static const Layout cpu_layout = {"cpu_slices", "times", 1};

HtOriginSums *ht_origin_sums_new(void)
{
    HtOriginSums *sums = g_new(HtOriginSums, 1);
    *sums = (HtOriginSums){g_array_new(false, false, sizeof(Entry)), g_hash_table_new(NULL, NULL)};
    return sums;
}

void ht_origin_sums_free(HtOriginSums *sums)
{
    g_array_unref(sums->entries);
    g_hash_table_unref(sums->numbers);
    g_free(sums);
}

uint64_t *ht_origin_sums_of(HtOriginSums *sums, uint32_t origin)
{
    unsigned number =
        GPOINTER_TO_UINT(g_hash_table_lookup(sums->numbers, GUINT_TO_POINTER(origin)));
    if (!number) {
        number = g_array_append_val(sums->entries, (Entry){origin})->len;
        g_hash_table_insert(sums->numbers, GUINT_TO_POINTER(origin), GUINT_TO_POINTER(number));
    }
    return g_array_index(sums->entries, Entry, number - 1).values;
}

void ht_origin_sums_subtract(HtOriginSums *sums, const HtOriginSums *other)
{
    for (unsigned i = 0; i < other->entries->len; i++) {
        const Entry *entry = &g_array_index(other->entries, Entry, i);
        uint64_t *values = ht_origin_sums_of(sums, entry->origin);
        for (size_t sum = 0; sum < HT_SUM_COUNT; sum++)
            values[sum] -= entry->values[sum];
    }
}

/* The row has the count, the origins, and then the values. */
static void add_row(HtOriginSums *sums, HtEdit *edit, sqlite3_stmt *row, Layout layout)
{
    uint64_t count = ht_edit_column(row, 0);
    HtColumnReader columns[1 + HT_SUM_COUNT] = {0};
    for (int i = 0; i <= layout.count; i++) {
        const void *blob = sqlite3_column_blob(row, 1 + i);
        ht_edit_require(edit, ht_column_reader_open(&columns[i], blob,
                                                    (size_t)sqlite3_column_bytes(row, 1 + i), count,
                                                    NULL));
    }
    for (uint32_t origin = 0; count && !edit->result && !columns[0].failed; count--) {
        origin += (uint32_t)ht_column_read(&columns[0]);
        uint64_t *values = ht_origin_sums_of(sums, origin);
        for (int i = 0; i < layout.count; i++) {
            uint64_t number = ht_column_read(&columns[1 + i]);
            values[i] += layout.is_signed ? (uint64_t)ht_unzigzag(number) : number;
        }
    }
    for (int i = 0; i <= layout.count; i++) {
        ht_edit_require(edit, ht_column_reader_finish(&columns[i], NULL));
        ht_column_reader_clear(&columns[i]);
    }
}

/* In each of these tables the rowid is the key. */
static void take_rows(HtOriginSums *sums, HtEdit *edit, Layout layout, uint64_t first,
                      uint64_t last)
{
    g_autofree char *sql =
        g_strdup_printf("DELETE FROM %s WHERE rowid BETWEEN ? AND ? RETURNING count, origins, %s",
                        layout.table, layout.columns);
    g_autoptr(sqlite3_stmt) rows = HT_EDIT_SELECT(edit, sql, first, last);
    while (ht_edit_next(edit, rows))
        add_row(sums, edit, rows, layout);
}

void ht_origin_sums_take_checkpoints(HtOriginSums *sums, HtEdit *edit, uint64_t first,
                                     uint64_t last)
{
    take_rows(sums, edit, checkpoint_layout, first, last);
}

void ht_origin_sums_take_slices(HtOriginSums *sums, HtEdit *edit, uint64_t first, uint64_t last)
{
    take_rows(sums, edit, slice_layout, first, last);
}

void ht_origin_sums_take_cpu_slices(HtOriginSums *sums, HtEdit *edit, uint64_t first, uint64_t last)
{
    take_rows(sums, edit, cpu_layout, first, last);
}

static int compare_entries(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    return HT_COMPARE(left->origin, right->origin);
}

/* Fills in the origins and the values, and returns how many origins have any. */
static uint32_t encode(const HtOriginSums *sums, Layout layout, HtColumn *columns)
{
    g_autoptr(GArray) entries = g_array_copy(sums->entries);
    g_array_sort(entries, compare_entries);
    uint32_t count = 0;
    for (uint32_t i = 0, previous = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (memcmp(entry->values, (uint64_t[HT_SUM_COUNT]){0}, sizeof entry->values) == 0)
            continue;
        ht_column_add(&columns[0], entry->origin - previous);
        for (int sum = 0; sum < layout.count; sum++)
            ht_column_add(&columns[1 + sum], layout.is_signed
                                                 ? ht_zigzag((int64_t)entry->values[sum])
                                                 : entry->values[sum]);
        previous = entry->origin;
        count++;
    }
    return count;
}

void ht_origin_sums_put_checkpoint(const HtOriginSums *sums, HtEdit *edit, uint64_t position)
{
    HtColumn columns[1 + HT_SUM_COUNT] = {0};
    HtValue values[2 + G_N_ELEMENTS(columns)] = {
        ht_number(position), ht_number(encode(sums, checkpoint_layout, columns))};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        values[2 + i] = ht_take_column(&columns[i]);
    ht_edit_put(edit, (HtRow){HT_ROW_CHECKPOINT, G_N_ELEMENTS(values), values});
}

void ht_origin_sums_put_slice(const HtOriginSums *sums, HtEdit *edit, uint64_t position,
                              uint64_t time)
{
    HtColumn columns[2] = {0};
    uint32_t count = encode(sums, slice_layout, columns);
    ht_edit_put(edit, HT_ROW(HT_ROW_SLICE, ht_number(position), ht_number(time), ht_number(count),
                             ht_take_column(&columns[0]), ht_take_column(&columns[1])));
}

void ht_origin_sums_put_cpu_slice(const HtOriginSums *sums, HtEdit *edit, uint64_t rowid,
                                  uint64_t start_time, uint64_t time)
{
    HtColumn columns[2] = {0};
    uint32_t count = encode(sums, cpu_layout, columns);
    ht_edit_put(edit, HT_ROW(HT_ROW_MERGED_CPU_SLICE, ht_number(rowid), ht_number(start_time),
                             ht_number(time), ht_number(count), ht_take_column(&columns[0]),
                             ht_take_column(&columns[1])));
}
