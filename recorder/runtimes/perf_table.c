#include "recorder/runtimes/perf_table.h"

#include "profile/base/compare.h"

#include <string.h>

enum {
    BYTES_PER_LINE = 192, /* besides its name: the structure, a tree's node and malloc's headers */
    MOST_DIGITS = 16,
};

struct HtPerfTable {
    GTree *lines; /* HtPerfLine, as keys, by their end */
    GQueue by_age;
    size_t bytes, most_bytes;
    char partial[HT_PERF_LONGEST_LINE + 1];
    size_t partial_length;
};

static int compare_ends(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    uint64_t left = ((const HtPerfLine *)a)->end, right = ((const HtPerfLine *)b)->end;
    return HT_COMPARE(left, right);
}

static void free_line(void *data)
{
    HtPerfLine *line = data;
    g_ref_string_release(line->symbol);
    g_free(line);
}

HtPerfTable *ht_perf_table_new(size_t most_bytes)
{
    HtPerfTable *table = g_rc_box_new0(HtPerfTable);
    table->lines = g_tree_new_full(compare_ends, NULL, free_line, NULL);
    table->most_bytes = most_bytes;
    return table;
}

HtPerfTable *ht_perf_table_ref(HtPerfTable *table)
{
    return g_rc_box_acquire(table);
}

static void clear_table(void *table)
{
    g_tree_unref(((HtPerfTable *)table)->lines);
}

void ht_perf_table_unref(HtPerfTable *table)
{
    g_rc_box_release_full(table, clear_table);
}

/* The first line that overlaps the addresses from `first` to `last`, or NULL. */
static HtPerfLine *find_overlap(const HtPerfTable *table, uint64_t first, uint64_t last)
{
    GTreeNode *node = g_tree_upper_bound(table->lines, &(HtPerfLine){.end = first});
    HtPerfLine *line = node ? g_tree_node_key(node) : NULL;
    return line && line->start <= last ? line : NULL;
}

const HtPerfLine *ht_perf_table_find(const HtPerfTable *table, uint64_t address)
{
    return find_overlap(table, address, address);
}

static void remove_line(HtPerfTable *table, HtPerfLine *line)
{
    table->bytes -= BYTES_PER_LINE + g_ref_string_length(line->symbol);
    g_queue_unlink(&table->by_age, &line->link);
    g_tree_remove(table->lines, line);
}

static void add_line(HtPerfTable *table, HtPerfLine fresh, const HtPerfBatch *batch)
{
    for (HtPerfLine *old; (old = find_overlap(table, fresh.start, fresh.end - 1));) {
        bool differs = !g_str_equal(old->symbol, fresh.symbol);
        fresh.replaced = differs ? batch->number : MAX(fresh.replaced, old->replaced);
        if (differs)
            batch->on_line(old, false, batch->data);
        remove_line(table, old);
    }
    HtPerfLine *line = g_memdup2(&fresh, sizeof fresh);
    line->link.data = line;
    g_tree_insert(table->lines, line, NULL);
    g_queue_push_tail_link(&table->by_age, &line->link);
    table->bytes += BYTES_PER_LINE + g_ref_string_length(line->symbol);
    batch->on_line(line, true, batch->data);
    while (table->bytes > table->most_bytes)
        remove_line(table, g_queue_peek_head(&table->by_age));
}

/* Reads a number and the blanks that must follow it. */
static bool take_number(char **text, uint64_t *number)
{
    char *digits = *text + (g_str_has_prefix(*text, "0x") ? 2 : 0);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    size_t blanks = strspn(digits + count, " \t");
    *number = g_ascii_strtoull(digits, NULL, 16);
    *text = digits + count + blanks;
    return count && count <= MOST_DIGITS && blanks;
}

static void take_line(HtPerfTable *table, char *text, const HtPerfBatch *batch)
{
    uint64_t start, size;
    if (take_number(&text, &start) && take_number(&text, &size) && start + size > start &&
        *g_strchomp(text))
        add_line(table, (HtPerfLine){start, start + size, g_ref_string_new(text), batch->number},
                 batch);
}

void ht_perf_table_feed(HtPerfTable *table, const char *text, size_t length,
                        const HtPerfBatch *batch)
{
    while (length) {
        const char *newline = memchr(text, '\n', length);
        size_t count = newline ? (size_t)(newline - text) : length;
        size_t kept = MIN(count, HT_PERF_LONGEST_LINE - table->partial_length);
        memcpy(table->partial + table->partial_length, text, kept);
        table->partial_length += kept;
        if (!newline)
            return;
        table->partial[table->partial_length] = '\0';
        table->partial_length = 0;
        take_line(table, table->partial, batch);
        text += count + 1;
        length -= count + 1;
    }
}

void ht_perf_table_restart(HtPerfTable *table)
{
    table->partial_length = 0;
}
