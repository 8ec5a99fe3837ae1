#include "gui/pages/faults.h"

#include "profile/base/text.h"
#include "profile/present/bad_calls.h"
#include "profile/present/test_results.h"

static const HtTableColumn call_columns[] = {
    {"Call, Then Its Stacks", HT_CELL_TEXT, 260},
    {"Status", HT_CELL_TEXT, 100},
    {"Process", HT_CELL_TEXT, 100},
};

static const HtTableColumn test_columns[] = {
    {"Test, Then Its Faults", HT_CELL_TEXT, 220},
    {"Result", HT_CELL_TEXT, 200},
};

struct _HtBadCallsPage {
    HtListPage parent;
};

G_DEFINE_FINAL_TYPE(HtBadCallsPage, ht_bad_calls_page, HT_TYPE_LIST_PAGE)

struct _HtTestsPage {
    HtListPage parent;
};

G_DEFINE_FINAL_TYPE(HtTestsPage, ht_tests_page, HT_TYPE_LIST_PAGE)

static const HtVerdict *get_verdict(HtListAnswer *answer, GCancellable *cancellable, GError **error)
{
    const HtView *view = answer->base.view;
    g_autofree char *filters = ht_label_filters(view, true);
    answer->scope = ht_tree_rows_keep(answer->rows, g_strconcat("Whole run", filters, NULL));
    return ht_results_verdict(view->whole_run, view->chosen.suppressions, false, cancellable,
                              error);
}

static void focus_on_stack(HtTreeRow *row, const HtRecording *recording, uint32_t origin)
{
    ht_cell_name_site(row->cells, recording, origin);
    row->focus = (HtFocus){HT_FOCUS_CALL, row->cells->function, origin};
}

/* Returns the index of its row. */
static uint32_t add_bad_call(HtListAnswer *answer, uint32_t depth, const HtBadCallRow *bad)
{
    HtTreeRows *rows = answer->rows;
    const HtRecording *recording = answer->base.view->recording;
    HtBadCallStack stacks[HT_BAD_CALL_STACKS];
    size_t count = ht_bad_call_stacks(recording, &bad->call, stacks);
    uint32_t index = rows->all->len;
    HtTreeRow *row = ht_tree_rows_add(rows, depth, bad->fingerprint);
    if (count)
        focus_on_stack(row, recording, stacks[0].origin);
    row->cells->tooltip = row->cells->text =
        ht_tree_rows_keep(rows, ht_bad_call_message(recording, &bad->call));
    for (size_t i = 0; i < count; i++) {
        row = ht_tree_rows_add(rows, depth + 1, i);
        focus_on_stack(row, recording, stacks[i].origin);
        row->cells->text =
            ht_tree_rows_keep(rows, g_strconcat(stacks[i].label, " in ", row->cells->text, NULL));
    }
    return index;
}

static bool find_bad_calls(void *data, GCancellable *cancellable, GError **error)
{
    HtListAnswer *answer = data;
    const HtRecording *recording = answer->base.view->recording;
    const HtVerdict *verdict = get_verdict(answer, cancellable, error);
    if (!verdict)
        return false;
    uint64_t counts[HT_BAD_KIND_COUNT] = {0};
    for (uint32_t i = 0; i < verdict->leaks->bad_call_count; i++) {
        const HtBadCallRow *bad = &verdict->leaks->bad_calls[i];
        HtStanding standing = verdict->bad_calls[i];
        HtTreeRow *row = ht_tree_rows_get(answer->rows, add_bad_call(answer, 0, bad));
        row->open = standing != HT_STANDING_IGNORED;
        row->cells[1].text = standing == HT_STANDING_FAILS ? "Error"
                             : row->open                   ? "Warning"
                             : bad->rule                   ? "Suppressed"
                                                           : "Not judged";
        row->cells[1].ink = standing == HT_STANDING_FAILS ? HT_INK_BAD
                            : row->open                   ? HT_INK_WARNING
                                                          : HT_INK_TEXT;
        row->cells[2].text =
            ht_tree_rows_keep(answer->rows, ht_label_process(recording, bad->process));
    }
    for (HtStanding standing = 0; standing < HT_STANDING_COUNT; standing++) {
        for (HtBadKind kind = 0; kind < HT_BAD_KIND_COUNT; kind++)
            counts[kind] += verdict->bad_call_counts[standing][kind];
    }
    answer->heading = ht_tree_rows_keep(answer->rows, ht_bad_calls_count(counts));
    answer->hidden_columns = (recording->process_count == 1) << 2;
    answer->notice_title = "No Bad Free Matches the Filter";
    return true;
}

/* Returns a new array by test: lists of the HtBadCallRow that warn, but do not fail it. */
static GSList **find_warnings(const HtRecording *recording, const HtVerdict *verdict)
{
    GSList **warnings = g_new0(GSList *, recording->test_count + 1ul);
    for (uint32_t i = verdict->leaks->bad_call_count; i-- > 0;) {
        const HtBadCallRow *bad = &verdict->leaks->bad_calls[i];
        if (verdict->bad_calls[i] == HT_STANDING_IGNORED ||
            verdict->bad_calls[i] == HT_STANDING_FAILS)
            continue;
        for (const uint32_t *test = bad->tests; test < bad->tests + bad->test_count; test++)
            warnings[*test] = g_slist_prepend(warnings[*test], (void *)bad);
    }
    return warnings;
}

static void add_test(HtListAnswer *answer, const HtVerdict *verdict, uint32_t test,
                     const HtTestResult *result, const GSList *warnings)
{
    HtTreeRows *rows = answer->rows;
    const HtRecording *recording = answer->base.view->recording;
    bool notable = ht_test_result_is_notable(result);
    HtTreeRow *row = ht_tree_rows_add(rows, 0, test);
    row->open = true;
    row->cells[0] = (HtCellContent){.text = recording->tests[test].name,
                                    .detail = ht_text_base_name(recording->tests[test].place ?: ""),
                                    .tooltip = recording->tests[test].name};
    row->cells[1] = (HtCellContent){
        .text = notable ? ht_tree_rows_keep(rows, ht_test_result_describe(verdict, result))
                : !result->judged ? "not judged"
                : result->gap     ? "no verdict"
                : warnings        ? "only warnings"
                                  : "no fault",
        .tooltip = result->gap ? result->gap->reason : NULL,
        .faint = !notable && !warnings,
        .ink = result->leaks || result->bad_frees ? HT_INK_BAD
               : notable || warnings              ? HT_INK_WARNING
                                                  : HT_INK_TEXT};
    for (unsigned i = 0; result->bad_frees && i < result->bad_frees->len; i++)
        add_bad_call(answer, 1,
                     &verdict->leaks->bad_calls[g_array_index(result->bad_frees, uint32_t, i)]);
    for (unsigned i = 0; result->leaks && i < result->leaks->len; i++) {
        const HtTestLeak *leak = &g_array_index(result->leaks, HtTestLeak, i);
        const HtLeakRow *whole = &verdict->leaks->rows[leak->row];
        HtAmount amount = leak->share->own;
        ht_amount_add(&amount, leak->share->owned);
        row = ht_tree_rows_add(rows, 1, whole->origin);
        row->focus = ht_focus_on_leak(recording, whole);
        ht_cell_name_site(&row->cells[0], recording, whole->origin);
        row->cells[1].text = ht_tree_rows_keep(rows, ht_amount_describe(amount, "lost"));
    }
    for (; warnings; warnings = warnings->next) {
        row = ht_tree_rows_get(rows, add_bad_call(answer, 1, warnings->data));
        row->cells[1] = (HtCellContent){.text = "warning", .ink = HT_INK_WARNING};
    }
}

static bool find_tests(void *data, GCancellable *cancellable, GError **error)
{
    HtListAnswer *answer = data;
    const HtRecording *recording = answer->base.view->recording;
    const HtVerdict *verdict = get_verdict(answer, cancellable, error);
    if (!verdict)
        return false;
    g_autoptr(GArray) results = ht_test_results(recording, verdict);
    g_autofree GSList **warnings = find_warnings(recording, verdict);
    enum {
        FAULTY,
        WARNED,
        OTHER
    };
    for (int group = FAULTY; group <= OTHER; group++) {
        for (uint32_t test = 1; test < results->len; test++) {
            const HtTestResult *result = &g_array_index(results, HtTestResult, test);
            int own = ht_test_result_is_notable(result) ? FAULTY : warnings[test] ? WARNED : OTHER;
            if (result->listed && own == group)
                add_test(answer, verdict, test, result, warnings[test]);
        }
    }
    for (uint32_t test = 0; test < results->len; test++)
        g_slist_free(warnings[test]);
    answer->heading = ht_tree_rows_keep(answer->rows, ht_test_results_describe(results))
                          ?: "No judged test fails the check";
    answer->notice_title = "No Tests";
    return true;
}

static void ht_bad_calls_page_class_init(HtBadCallsPageClass *class)
{
    HtListPageClass *list_class = HT_LIST_PAGE_CLASS(class);
    list_class->parent.follows = HT_CHANGE_RECORDING | HT_CHANGE_FILTER | HT_CHANGE_SUPPRESSIONS;
    list_class->parent.work = find_bad_calls;
    list_class->label = "Bad Frees";
    list_class->columns = call_columns;
    list_class->column_count = G_N_ELEMENTS(call_columns);
}

static void ht_bad_calls_page_init(HtBadCallsPage *self)
{
}

static void ht_tests_page_class_init(HtTestsPageClass *class)
{
    HtListPageClass *list_class = HT_LIST_PAGE_CLASS(class);
    list_class->parent.follows = HT_CHANGE_RECORDING | HT_CHANGE_FILTER | HT_CHANGE_SUPPRESSIONS;
    list_class->parent.work = find_tests;
    list_class->label = "Tests";
    list_class->columns = test_columns;
    list_class->column_count = G_N_ELEMENTS(test_columns);
}

static void ht_tests_page_init(HtTestsPage *self)
{
}
