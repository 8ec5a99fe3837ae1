#include "cli/terminal/table.h"

#include "cli/terminal/markdown.h"
#include "cli/terminal/markdown_text.h"
#include "cli/terminal/terminal.h"

enum {
    GAP = 2,
    LEAST_CUT_WIDTH = 16
};

typedef struct {
    bool right, cut, dim;
    size_t width;
} Column;

typedef struct {
    char *text;
    const char *colour;
} Cell;

struct HtTextTable {
    const char *indent;
    const HtColours *colours;
    Column *columns;
    size_t column_count;
    GArray *cells;
    bool has_titles;
};

static void clear_cell(void *cell)
{
    g_free(((Cell *)cell)->text);
}

HtTextTable *ht_text_table_new(const char *indent, const char *layout)
{
    HtTextTable *table = g_new(HtTextTable, 1);
    *table = (HtTextTable){indent, ht_terminal_colours(stdout), g_new0(Column, strlen(layout)), 0,
                           g_array_new(false, false, sizeof(Cell))};
    g_array_set_clear_func(table->cells, clear_cell);
    for (const char *letter = layout; *letter; letter++) {
        bool dim = *letter == 'd';
        letter += dim;
        table->columns[table->column_count++] = (Column){*letter == 'r', *letter == 'L', dim};
    }
    return table;
}

void ht_text_table_free(HtTextTable *table)
{
    ht_text_table_flush(table);
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void ht_text_table_add(HtTextTable *table, const char *text)
{
    Column *column = &table->columns[table->cells->len % table->column_count];
    Cell cell = {ht_text_printable(text), column->dim ? table->colours->dim : ""};
    column->width = MAX(column->width, ht_text_width(cell.text));
    g_array_append_val(table->cells, cell);
}

void ht_text_table_add_titles(HtTextTable *table, const char *const *titles)
{
    table->has_titles = true;
    for (size_t i = 0; i < table->column_count; i++) {
        ht_text_table_add(table, titles[i]);
        ht_text_table_colour(table, table->colours->dim);
    }
}

void ht_text_table_colour(HtTextTable *table, const char *colour)
{
    g_array_index(table->cells, Cell, table->cells->len - 1).colour = colour;
}

/* Narrows the widest of the columns that may be cut, until the table fits. */
static void fit_columns(HtTextTable *table)
{
    size_t room = ht_terminal_width(stdout), total = strlen(table->indent) - GAP;
    for (size_t i = 0; i < table->column_count; i++)
        total += table->columns[i].width + GAP;
    for (; total > room; total--) {
        Column *widest = NULL;
        for (Column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            if (column->cut && column->width > (widest ? widest->width : LEAST_CUT_WIDTH))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void print_row(const HtTextTable *table, const Cell *cells)
{
    size_t spaces = 0; /* held back, so that no line ends in them */
    fputs(table->indent, stdout);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        g_autofree char *cut = column->cut ? ht_text_fit(cells[i].text, column->width) : NULL;
        const char *text = cut ?: cells[i].text;
        size_t padding = column->width - ht_text_width(text);
        spaces += column->right ? padding : 0;
        if (*text) {
            printf("%*s%s%s%s", (int)spaces, "", cells[i].colour, text,
                   *cells[i].colour ? table->colours->reset : "");
            spaces = 0;
        }
        spaces += (column->right ? 0 : padding) + (column->width ? GAP : 0);
    }
    putchar('\n');
}

/* `cells` may be NULL for a row of blanks. The columns that may be cut hold names, so are code. */
static void append_markdown_row(GString *row, const HtTextTable *table, const Cell *cells,
                                bool titles)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const char *text = cells ? cells[i].text : "";
        if (!column->width)
            continue;
        bool name = column->cut && !column->dim && !titles;
        g_autofree char *markdown = name ? ht_markdown_code(text) : ht_markdown_words(text);
        g_autoptr(GString) cell = g_string_new(markdown);
        g_string_replace(cell, "|", "\\|", 0);
        g_string_append_printf(row, "| %s%s ", *text == ' ' && !column->cut ? "&emsp;" : "",
                               cell->str);
    }
    g_string_append_c(row, '|');
}

static void add_to_markdown(const HtTextTable *table)
{
    const Cell *cells = (const Cell *)table->cells->data;
    g_autoptr(GString) text = g_string_new(NULL);
    append_markdown_row(text, table, table->has_titles ? cells : NULL, true);
    g_string_append(text, "\n|");
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].width)
            g_string_append(text, table->columns[i].right ? "--:|" : "---|");
    }
    ht_markdown_table(text->str);
    for (size_t first = table->has_titles ? table->column_count : 0;
         first + table->column_count <= table->cells->len; first += table->column_count) {
        append_markdown_row(g_string_truncate(text, 0), table, cells + first, false);
        ht_markdown_row(text->str);
    }
}

static void print_rows(HtTextTable *table)
{
    fit_columns(table);
    for (size_t first = 0; first + table->column_count <= table->cells->len;
         first += table->column_count)
        print_row(table, &g_array_index(table->cells, Cell, first));
}

void ht_text_table_flush(HtTextTable *table)
{
    if (!ht_markdown_is_open())
        print_rows(table);
    else if (table->cells->len)
        add_to_markdown(table);
    table->has_titles = false;
    g_array_set_size(table->cells, 0);
}
