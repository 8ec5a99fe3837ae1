#include "cli/commands/commands.h"

#include "cli/common/input.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/terminal/table.h"
#include "cli/terminal/terminal.h"
#include "profile/sql/query.h"

#include <unistd.h>

/* A table's widths are settled this many rows at a time, so that any number can stream through. */
enum {
    ROWS_AT_A_TIME = 1000
};

static char *make_help(void)
{
    g_autofree char *costs = ht_query_stack_costs();
    return g_strdup_printf(
        "Tables:\n"
        "  allocations    id, time, size, process, thread, stack, site, freed_time, freed_by, "
        "temporary,\n"
        "                 test, weight\n"
        "  stacks         id, site, folded%s\n"
        "  stack_frames   stack, depth, function, signature, module, file, line, inlined, wrapper, "
        "location\n"
        "  holders        id, scan, parent, depth, kind, name, site, file, line, value, retained, "
        "blocks\n"
        "  run, processes, threads, modules, functions, function_costs, timeline, resident, "
        "leaks,\n"
        "  leak_frames and more\n"
        "\n"
        "'PRAGMA table_info(NAME)' lists the columns of a table. Sizes are bytes, and times are\n"
        "microseconds. Filters narrow the first four tables, and times narrow the first three.\n"
        "\n"
        "Examples:\n"
        "  heaptrack-c sql run.db 'SELECT site, size, time FROM allocations ORDER BY size DESC "
        "LIMIT "
        "5'\n"
        "  heaptrack-c sql --format csv run.db 'SELECT time, heap FROM timeline' > heap.csv\n",
        costs);
}

/* A blob becomes hexadecimal digits. */
static char *field_text(HtField field)
{
    if (field.type != HT_FIELD_BLOB)
        return g_strdup(field.data);
    GString *digits = g_string_sized_new(2 * field.size);
    for (size_t i = 0; i < field.size; i++)
        g_string_append_printf(digits, "%02x", (uint8_t)field.data[i]);
    return g_string_free(digits, FALSE);
}

static void print_table(HtQuery *query, bool has_row)
{
    int count = ht_query_column_count(query);
    g_autofree char *layout = g_strnfill((size_t)count, 'l');
    g_autofree const char **titles = g_new(const char *, count);
    for (int i = 0; i < count; i++) {
        titles[i] = ht_query_column_name(query, i);
        layout[i] = has_row && ht_query_field(query, i).type == HT_FIELD_NUMBER ? 'r' : 'l';
    }
    g_autoptr(HtTextTable) table = ht_text_table_new("", layout);
    ht_text_table_add_titles(table, titles);
    for (uint64_t rows = 1; has_row && !ferror(stdout); has_row = ht_query_next(query), rows++) {
        for (int i = 0; i < count; i++) {
            HtField field = ht_query_field(query, i);
            g_autofree char *blob =
                field.type == HT_FIELD_BLOB ? g_strdup_printf("(%zu bytes)", field.size) : NULL;
            ht_text_table_add(table, field.type == HT_FIELD_NULL ? "NULL" : blob ?: field.data);
        }
        if (rows % ROWS_AT_A_TIME == 0)
            ht_text_table_flush(table);
    }
}

/* A spreadsheet skips blanks before it looks, and some take the full-width signs too. */
static bool reads_as_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    while (*text && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (g_str_has_prefix(text, signs[i]))
            return true;
    }
    return false;
}

/* A file or a pipe may end up on a terminal too, so all that they keep is the line feeds. */
static char *printable_lines(const char *text)
{
    if (!strchr(text, '\n'))
        return ht_text_printable(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = ht_text_printable(raw);
    }
    return g_strjoinv("\n", lines);
}

static void print_csv_text(const char *raw, bool terminal)
{
    g_autofree char *text = terminal ? ht_text_printable(raw) : printable_lines(raw);
    const char *guard = reads_as_formula(text) ? "'" : "";
    if (!strpbrk(text, ",;\"\n") && *text != ':' && !g_ascii_isspace(*text)) {
        printf("%s%s", guard, text);
        return;
    }
    g_autoptr(GString) doubled = g_string_new(text);
    g_string_replace(doubled, "\"", "\"\"", 0);
    printf("\"%s%s\"", guard, doubled->str);
}

static void print_csv(HtQuery *query, bool has_row)
{
    int count = ht_query_column_count(query);
    bool terminal = isatty(STDOUT_FILENO);
    for (int i = 0; i < count; i++) {
        print_csv_text(ht_query_column_name(query, i), terminal);
        putchar(i + 1 < count ? ',' : '\n');
    }
    for (; has_row && !ferror(stdout); has_row = ht_query_next(query)) {
        for (int i = 0; i < count; i++) {
            HtField field = ht_query_field(query, i);
            g_autofree char *text = field_text(field);
            if (field.type == HT_FIELD_TEXT)
                print_csv_text(text, terminal);
            else
                fputs(text, stdout);
            putchar(i + 1 < count ? ',' : '\n');
        }
    }
}

static char *quote_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
    return ht_json_to_text(node, false);
}

static void print_json_field(HtField field)
{
    if (field.type == HT_FIELD_NULL || field.type == HT_FIELD_NUMBER) {
        bool finite = field.type == HT_FIELD_NUMBER && !g_str_has_suffix(field.data, "Inf");
        fputs(finite ? field.data : "null", stdout);
        return;
    }
    g_autofree char *text = field_text(field), *quoted = quote_json(text);
    fputs(quoted, stdout);
}

/* An array of objects, one a line, written as the rows come. */
static void print_json(HtQuery *query, bool has_row)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < ht_query_column_count(query); i++) {
        char *key = quote_json(ht_query_column_name(query, i));
        for (int repeat = 2; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL);
             repeat++) {
            g_autofree char *numbered =
                g_strdup_printf("%s:%d", ht_query_column_name(query, i), repeat);
            g_free(key);
            key = quote_json(numbered);
        }
        g_ptr_array_add(keys, key);
    }
    putchar('[');
    for (const char *before = ""; has_row && !ferror(stdout);
         has_row = ht_query_next(query), before = ",\n ") {
        for (unsigned i = 0; i < keys->len; i++) {
            printf("%s%s%s: ", i ? "" : before, i ? ", " : "{", (const char *)keys->pdata[i]);
            print_json_field(ht_query_field(query, (int)i));
        }
        putchar('}');
    }
    puts("]");
}

static const struct {
    const char *name;
    void (*print)(HtQuery *query, bool has_row);
} formats[] = {{"table", print_table}, {"csv", print_csv}, {"json", print_json}};

static bool run(int argc, char **argv, GError **error)
{
    g_autofree char *format_name = NULL;
    g_auto(HtInputOptions) options = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "Choose the output: table (the default), csv or json", "FORMAT"},
        {0},
    };
    g_autofree char *help = make_help();
    HtUsage usage = {"FILE QUERY", "Run one read-only SQL query on a recording.", help};
    g_autoptr(GOptionContext) context = ht_options_new(&usage);
    ht_options_add(context, "Options:", entries);
    ht_input_add_options(context, &options);
    /* A query that begins with a comment is no option. */
    char *commented =
        argc > 2 && g_str_has_prefix(argv[argc - 1], "--") && strchr(argv[argc - 1], '\n')
            ? argv[argc - 1]
            : NULL;
    g_autofree char *spaced = commented ? g_strconcat(" ", commented, NULL) : NULL;
    if (spaced)
        argv[argc - 1] = spaced;
    if (!ht_options_parse(context, &argc, &argv, error) ||
        !ht_options_expect(argc, argv, 2, "a recording and one query in quotes", error))
        return false;
    int format = ht_options_choose("--format", format_name, formats, error);
    g_auto(HtInput) input = {0};
    if (format < 0 || !ht_input_open(&input, &options, argv[1], error))
        return false;
    g_autoptr(HtQuery) query = ht_query_new(input.recording, &input.selection, argv[2], error);
    if (!query)
        return false;
    if (!ht_query_is_narrowed(query) &&
        (ht_selection_has_filter(&input.selection) || options.at || options.from || options.to))
        ht_print_warning("filters and times narrow only the tables allocations, stacks, "
                         "stack_frames and holders");
    bool has_row = ht_query_next(query);
    if (!ht_query_finish(query, error))
        return false;
    formats[format].print(query, has_row);
    return ht_query_finish(query, error);
}

int ht_command_sql(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? HT_EXIT_DONE : ht_print_failure(error);
}
