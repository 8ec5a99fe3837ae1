/* The verdict in one line. */
#include "profile/present/findings.h"

#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/leaks/judged.h"
#include "profile/present/bad_calls.h"
#include "profile/present/run.h"

enum {
    MOST_NAMES = 6
};

/* `chosen` is by process. */
static char *list_names(const HtRecording *recording, const bool *chosen)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        if (chosen[id])
            g_ptr_array_add(names, (void *)recording->processes[id].run_name);
    }
    return ht_text_list(names, MOST_NAMES);
}

/* Returns a new array by process: those that a gap is about. */
static bool *find_gapped(const HtCheckReport *report)
{
    bool *gapped = g_new0(bool, report->recording->process_count + 1ul);
    for (unsigned i = 0; i < report->verdict->gaps->len; i++)
        gapped[g_array_index(report->verdict->gaps, HtGap, i).process] = true;
    return gapped;
}

/* Returns a new array by process: those that the line speaks of. A clean verdict speaks only of
 * those that it has looked into. */
static bool *find_subjects(const HtCheckReport *report)
{
    bool *subjects = find_gapped(report);
    bool clean = report->verdict->outcome == HT_OUTCOME_CLEAN;
    for (uint32_t id = 1; id <= report->recording->process_count; id++) {
        const HtProcess *process = &report->recording->processes[id];
        bool gapped = subjects[id];
        subjects[id] =
            report->verdict->leaks->judged[id] &&
            (gapped ? !clean || process->latest_scan : !ht_process_ended_in_exec(process));
    }
    return subjects;
}

static void append_subjects(GString *text, const HtRecording *recording, const bool *subjects)
{
    uint32_t count = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++)
        count += subjects[id];
    g_autofree char *names = list_names(recording, subjects);
    if (count > 1)
        g_string_append_printf(text, "%s processes of ", ht_format_count(count).text);
    g_string_append(text, *names ? names : "this recording");
}

/* The number of distinct executables. */
static uint32_t count_programs(const HtRecording *recording, const bool *chosen)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        if (chosen[id])
            g_hash_table_add(programs, (void *)recording->processes[id].executable);
    }
    return g_hash_table_size(programs);
}

/* Returns a new array by process: those with a leak or a bad free that fails. */
static bool *find_leakers(const HtCheckReport *report)
{
    const HtLeakList *leaks = report->verdict->leaks;
    bool *leakers = g_new0(bool, report->recording->process_count + 1ul);
    for (uint32_t i = 0; i < leaks->row_count; i++) {
        if (report->verdict->rows[i].standing != HT_STANDING_FAILS)
            continue;
        for (uint32_t k = 0; k < leaks->rows[i].process_count; k++)
            leakers[leaks->rows[i].processes[k]] = true;
    }
    for (uint32_t i = 0; i < leaks->bad_call_count; i++) {
        if (report->verdict->bad_calls[i] != HT_STANDING_FAILS)
            continue;
        for (uint32_t k = 0; k < leaks->bad_calls[i].process_count; k++)
            leakers[leaks->bad_calls[i].processes[k]] = true;
    }
    return leakers;
}

static const char *clean_words(const HtVerdict *verdict)
{
    bool known = ht_amount_any(verdict->amounts[HT_STANDING_KNOWN]);
    if (ht_amount_any(verdict->amounts[HT_STANDING_TOLERATED]))
        return "Leaks are within the budget in ";
    if (verdict->fail_on == HT_FAIL_ON_NONE)
        return "No budget is exceeded in ";
    if (verdict->fail_on == HT_FAIL_ON_UNFREED)
        return known ? "Nothing new is left unfreed in " : "Nothing is left unfreed in ";
    return known ? "No new leaks in " : "No leaks in ";
}

/* `separator` comes before the first. */
static void append_failures(GString *text, const HtVerdict *verdict, const char *separator)
{
    g_autofree char *bad_frees = ht_bad_calls_count(verdict->bad_call_counts[HT_STANDING_FAILS]);
    if (*bad_frees) {
        g_string_append_printf(text, "%s%s", separator, bad_frees);
        separator = "; ";
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < verdict->leaks->row_count; i++)
        count += ht_check_row_is_finding(verdict, i);
    if (count) {
        g_autofree char *amount = ht_check_amount(verdict->amounts[HT_STANDING_FAILS]);
        g_string_append_printf(text, "%s%s %s%s%s, %s", separator, ht_format_count(count).text,
                               verdict->has_baseline ? "new or larger " : "",
                               verdict->fail_on == HT_FAIL_ON_UNFREED ? "unfreed stack" : "leak",
                               count == 1 ? "" : "s", amount);
        separator = "; ";
    }
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++) {
        if (verdict->budgets[kind].exceeded) {
            g_string_append_printf(text, "%sover --%s", separator, ht_budget_options[kind]);
            separator = "; ";
        }
    }
}

static void add_amount(GString *notes, HtAmount amount, const char *words)
{
    if (ht_amount_any(amount))
        g_string_append_printf(notes, "; %s %s", ht_format_size(amount.bytes).text, words);
}

static void add_figures(GString *notes, const HtVerdict *verdict)
{
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++) {
        const HtBudget *budget = &verdict->budgets[kind];
        HtCost cost = ht_budget_costs[kind];
        if (!budget->known || budget->exceeded)
            continue;
        g_string_append_printf(notes, "; %s %s", ht_cost_kinds[cost].title,
                               ht_format_cost(cost, budget->value).text);
        if (budget->possible)
            g_string_append_printf(notes, ", or possibly %s,",
                                   ht_format_cost(cost, budget->value + budget->possible).text);
        g_string_append_printf(notes, " of %s allowed", ht_format_cost(cost, budget->limit).text);
    }
    add_amount(notes, verdict->amounts[HT_STANDING_KNOWN], "as in the baseline");
    HtAmount suppressed = {0};
    for (HtLeakKind kind = 0; kind < HT_LEAK_KIND_COUNT; kind++) {
        if (ht_fail_on_covers(verdict->fail_on, kind))
            ht_amount_add(&suppressed, verdict->leaks->suppressed[kind]);
        else
            add_amount(notes, verdict->leaks->totals[kind], ht_leak_kind_title(kind));
    }
    add_amount(notes, suppressed, "suppressed");
}

static void add_bad_calls(GString *notes, const HtVerdict *verdict)
{
    uint64_t suppressed[HT_BAD_KIND_COUNT] = {0};
    for (uint32_t i = 0; i < verdict->leaks->bad_call_count; i++) {
        const HtBadCallRow *row = &verdict->leaks->bad_calls[i];
        suppressed[row->call.kind] += row->judged && row->rule ? row->call.count : 0;
    }
    const struct {
        const uint64_t *counts;
        const char *words;
    } parts[] = {{verdict->bad_call_counts[HT_STANDING_TOLERATED], ""},
                 {verdict->bad_call_counts[HT_STANDING_KNOWN], " as in the baseline"},
                 {suppressed, " suppressed"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *calls = ht_bad_calls_count(parts[i].counts);
        if (*calls)
            g_string_append_printf(notes, "; %s%s", calls, parts[i].words);
    }
}

static void add_names(GString *notes, const HtRecording *recording, const bool *chosen,
                      const char *words)
{
    g_autofree char *names = list_names(recording, chosen);
    if (*names)
        g_string_append_printf(notes, "; %s: %s", words, names);
}

typedef enum {
    REMARK_SNAPSHOT,
    REMARK_NOT_SCANNED,
    REMARK_NOT_RECORDED,
    REMARK_NOT_JUDGED,
    REMARK_COUNT, /* also for none */
} Remark;

static const char *const remarks[REMARK_COUNT] = {"as of a snapshot", "not scanned", "not recorded",
                                                  "not judged"};

static Remark remark_on(const HtProcess *process, bool judged, bool gapped)
{
    if (!judged)
        return gapped ? REMARK_NOT_RECORDED : REMARK_NOT_JUDGED;
    if (gapped)
        return process->latest_scan ? REMARK_SNAPSHOT : REMARK_NOT_SCANNED;
    return REMARK_COUNT;
}

static void add_processes(GString *notes, const HtCheckReport *report)
{
    const HtRecording *recording = report->recording;
    const bool *judged = report->verdict->leaks->judged;
    g_autofree bool *gapped = find_gapped(report);
    g_autofree bool *chosen = g_new0(bool, recording->process_count + 1ul);
    for (Remark remark = 0; remark < REMARK_COUNT; remark++) {
        for (uint32_t id = 1; id <= recording->process_count; id++)
            chosen[id] = remark_on(&recording->processes[id], judged[id], gapped[id]) == remark;
        add_names(notes, recording, chosen, remarks[remark]);
    }
}

/* Among several programs, it names only those that leaked, and leaves the figures to the notes. */
static void append_blame(GString *text, GString *notes, const HtCheckReport *report,
                         const bool *subjects)
{
    const HtRecording *recording = report->recording;
    g_autofree bool *leakers = find_leakers(report);
    uint32_t programs = count_programs(recording, subjects),
             leaking = count_programs(recording, leakers);
    if (programs > 1 && leaking) {
        g_autofree char *names = list_names(recording, leakers);
        g_string_append_printf(text, "%s of %s programs %s: %s", ht_format_count(leaking).text,
                               ht_format_count(programs).text,
                               ht_verdict_bad_frees(report->verdict, HT_STANDING_FAILS) ? "failed"
                               : report->verdict->fail_on == HT_FAIL_ON_UNFREED
                                   ? "left memory unfreed"
                                   : "leaked",
                               names);
        append_failures(notes, report->verdict, "; ");
        return;
    }
    g_string_append(text, "Check failed for ");
    if (programs > 1)
        g_string_append_printf(text, "%s programs together", ht_format_count(programs).text);
    else
        append_subjects(text, recording, leaking ? leakers : subjects);
    append_failures(text, report->verdict, ": ");
}

static void append_outcome(GString *text, GString *notes, const HtCheckReport *report)
{
    HtOutcome outcome = report->verdict->outcome;
    g_autofree bool *subjects = find_subjects(report);
    if (outcome == HT_OUTCOME_FAILED) {
        append_blame(text, notes, report, subjects);
    } else if (!ht_any_selected(subjects, report->recording->process_count)) {
        g_string_append(text, outcome == HT_OUTCOME_CLEAN
                                  ? "Nothing was scanned, which --allow-unscanned lets pass"
                                  : "No verdict, as there was nothing to judge");
    } else {
        g_string_append(text, outcome == HT_OUTCOME_CLEAN ? clean_words(report->verdict)
                                                          : "No verdict on ");
        append_subjects(text, report->recording, subjects);
    }
}

char *ht_check_summary(const HtCheckReport *report)
{
    const HtVerdict *verdict = report->verdict;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    append_outcome(text, notes, report);
    if (!report->recording->run.complete)
        g_string_append(notes, "; the recording is incomplete");
    if (report->recording->run.attached)
        g_string_append(notes, "; blocks from before the attach are unknown");
    add_bad_calls(notes, verdict);
    add_figures(notes, verdict);
    if (verdict->unaccounted)
        g_string_append_printf(
            notes, "; %s outside the heap is unaccounted for: %s",
            ht_format_size(verdict->unaccounted).text,
            ht_unaccounted_advice(ht_recording_knows(report->recording, HT_COST_MAPPED)));
    if (verdict->python)
        g_string_append_printf(notes, "; %s",
                               ht_python_blind_spot_words(verdict->python, report->recording));
    add_processes(notes, report);
    if (notes->len)
        g_string_append_printf(text, " (%s)", notes->str + strlen("; "));
    if (report->program_status)
        g_string_append_printf(text, "; the program itself failed with status %d",
                               report->program_status);
    return ht_text_printable(text->str);
}
