/* Lists what fails a check, in the words that all formats share. */
#include "profile/present/findings.h"

#include "profile/analysis/names.h"
#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/bad_calls.h"
#include "profile/present/cycles.h"
#include "profile/present/frames.h"
#include "profile/present/verdict.h"

#define FREE_OR_SUPPRESS                                                                           \
    "Free the block, or accept it with a rule from 'heaptrack-c check --generate-suppressions'."

const HtFindingType ht_finding_types[HT_FINDING_KIND_COUNT] = {
    [HT_LEAK_DIRECT] = {"direct-leak", "Memory leak",
                        "When the process ended, nothing pointed to these blocks but, in a cycle, "
                        "they themselves.",
                        FREE_OR_SUPPRESS},
    [HT_LEAK_INDIRECT] = {"indirect-leak", "Indirect memory leak",
                          "When the process ended, only lost blocks pointed to these blocks.",
                          "Free the lost block that holds them, and them with it."},
    [HT_LEAK_POSSIBLE] = {"possible-leak", "Possible memory leak",
                          "When the process ended, pointers led only into the middle of these "
                          "blocks.",
                          FREE_OR_SUPPRESS},
    [HT_LEAK_UNKNOWN] = {"unfreed", "Unfreed memory",
                         "These blocks were never freed, and no scan tells if they were lost.",
                         FREE_OR_SUPPRESS},
    [HT_LEAK_REACHABLE] = {"reachable", "Reachable unfreed memory",
                           "These blocks were never freed, though the process still pointed to "
                           "them when it ended.",
                           FREE_OR_SUPPRESS},
    [HT_FINDING_BUDGET] = {"budget", "Memory budget exceeded",
                           "The run used more than a --max option allows.",
                           "'heaptrack-c report' ranks the sites behind each cost."},
    [HT_FINDING_GAP] = {"no-verdict", "No leak verdict",
                        "Part of the run was not recorded or not scanned, so it may hide leaks; or "
                        "none of your code ran.",
                        "The message names the cause. --allow-unscanned lets a process pass that "
                        "was not recorded or not scanned."},
    [HT_FINDING_BAD_CALL + HT_BAD_DOUBLE] = {"double-free", "Double free",
                                             "A block was freed that had been freed already.",
                                             "Give the block one owner, which frees it once."},
    [HT_FINDING_BAD_CALL +
        HT_BAD_INVALID] = {"invalid-free", "Invalid free",
                           "A pointer was freed that is not the start of a heap block.",
                           "Free only the very pointer that the allocator has returned."},
    [HT_FINDING_BAD_CALL + HT_BAD_MISMATCHED] =
        {"mismatched-free", "Mismatched free",
         "A block was freed by a function that does not go with the one that allocated it.",
         "Use free for malloc, delete for new, and delete[] for new[]."},
    [HT_FINDING_BAD_CALL + HT_BAD_FAILED] =
        {"failed-allocation", "Failed allocation", "The allocator gave no block.",
         "Check how the size is computed, and that the program handles the failure."},
};

const char *const ht_budget_options[HT_BUDGET_COUNT] = {"max-peak", "max-allocations", "max-lost",
                                                        "max-growth"};
const char *const ht_fail_on_names[HT_FAIL_ON_COUNT] = {"lost", "possible", "unfreed", "none"};

char *ht_check_amount(HtAmount amount)
{
    return ht_amount_describe(amount, NULL);
}

bool ht_check_row_is_finding(const HtVerdict *verdict, uint32_t row)
{
    const HtLeakRow *rows = verdict->leaks->rows;
    uint64_t listed = 0;
    for (uint32_t i = 0; i < rows[row].holder_count; i++) {
        const HtLeakHolder *holder = &rows[row].holders[i];
        if (verdict->rows[holder->row - rows].standing == HT_STANDING_FAILS)
            listed += holder->blocks;
    }
    return verdict->rows[row].standing == HT_STANDING_FAILS &&
           (!listed || listed < rows[row].own.blocks);
}

static void clear_finding(void *data)
{
    HtFinding *finding = data;
    g_free(finding->subject);
    g_free(finding->message);
}

static void add(HtFindings *findings, HtFinding finding, const char *subject, const char *message)
{
    finding.subject = ht_text_printable(subject);
    finding.message = ht_text_printable(message);
    finding.fingerprint = finding.fingerprint ?: g_str_hash(subject);
    g_array_append_val(findings->list, finding);
}

static void append_comparison(GString *message, const HtRowVerdict *row)
{
    if (!row->in_baseline)
        g_string_append(message, " (new since the baseline)");
    else if (row->bytes_now > row->bytes_before)
        g_string_append_printf(message, " (%s more than the baseline's %s)",
                               ht_format_size(row->bytes_now - row->bytes_before).text,
                               ht_format_size(row->bytes_before).text);
    else
        g_string_append(message, " (not lost in the baseline)");
}

char *ht_leak_describe(const HtRecording *recording, const HtLeakRow *row)
{
    if (row->cycle) {
        HtAmount all = row->own;
        ht_amount_add(&all, row->owned);
        g_autofree char *lost = ht_amount_describe(all, "lost");
        g_autofree char *cycles = ht_describe_count(UINT64_MAX, row->own.blocks, "cycle", "cycles");
        g_autofree char *members = ht_cycle_describe(recording, row);
        return g_strdup_printf("%s, held by %s: %s", lost, cycles, members);
    }
    g_autofree char *own = ht_amount_describe(row->own, ht_leak_kind_title(row->kind));
    g_autofree char *owned = ht_amount_describe(row->owned, "more");
    return g_strconcat(own, " from ", ht_origin_site_name(recording, row->origin),
                       ht_amount_any(row->owned) ? ", holding " : NULL, owned, NULL);
}

static void add_leak(const HtCheckReport *report, HtFindings *findings, uint32_t index)
{
    const HtLeakRow *row = &report->verdict->leaks->rows[index];
    const char *site = ht_origin_site_name(report->recording, row->origin);
    g_autofree char *subject = g_strdup_printf("%s in %s", ht_leak_kind_title(row->kind), site);
    g_autofree char *description = ht_leak_describe(report->recording, row);
    g_autoptr(GString) message = g_string_new(description);
    if (report->verdict->has_baseline)
        append_comparison(message, &report->verdict->rows[index]);
    add(findings,
        (HtFinding){(HtFindingKind)row->kind, .fingerprint = row->fingerprint,
                    .origin = row->origin, .process = row->process, .row = row},
        subject, message->str);
}

static void add_budget(const HtCheckReport *report, HtFindings *findings, HtBudgetKind kind)
{
    const HtBudget *budget = &report->verdict->budgets[kind];
    HtCost cost = ht_budget_costs[kind];
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "--%s %s is exceeded by %s, at %s", ht_budget_options[kind],
                    ht_format_cost(cost, budget->limit).text,
                    ht_format_cost(cost, budget->value - budget->limit).text,
                    ht_format_cost(cost, budget->value).text);
    uint32_t origin = budget->largest.origin;
    if (origin)
        g_string_append_printf(message, "; the largest site is %s, with %s",
                               ht_origin_site_name(report->recording, origin),
                               ht_format_cost(cost, budget->largest.value).text);
    add(findings,
        (HtFinding){HT_FINDING_BUDGET, .origin = origin,
                    .process = ht_origin_process(report->recording, origin)},
        ht_budget_options[kind], message->str);
}

/* Counts a finding against `top`, and says whether it is to be listed. */
static bool is_within_top(const HtCheckReport *report, HtFindings *findings, uint32_t *count)
{
    bool listed = (*count)++ < report->top;
    findings->omitted += !listed;
    return listed;
}

/* Returns how many `top` leaves out. */
static uint32_t add_bad_calls(const HtCheckReport *report, HtFindings *findings,
                              HtStanding standing)
{
    const HtLeakList *list = report->verdict->leaks;
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->bad_call_count; i++) {
        const HtBadCallRow *row = &list->bad_calls[i];
        if (report->verdict->bad_calls[i] != standing || count++ >= report->top)
            continue;
        g_autofree char *subject = ht_bad_call_subject(report->recording, &row->call);
        g_autofree char *message = ht_bad_call_message(report->recording, &row->call);
        add(findings,
            (HtFinding){HT_FINDING_BAD_CALL + row->call.kind, .fingerprint = row->fingerprint,
                        .origin = row->call.origin, .process = row->process, .bad_call = row,
                        .is_warning = standing != HT_STANDING_FAILS},
            subject, message);
    }
    return count - MIN(count, report->top);
}

static HtFindings no_findings(void)
{
    HtFindings findings = {g_array_new(false, false, sizeof(HtFinding))};
    g_array_set_clear_func(findings.list, clear_finding);
    return findings;
}

HtFindings ht_check_bad_calls(const HtCheckReport *report)
{
    HtFindings findings = no_findings();
    findings.omitted = add_bad_calls(report, &findings, HT_STANDING_FAILS);
    findings.omitted_warnings = add_bad_calls(report, &findings, HT_STANDING_TOLERATED);
    return findings;
}

HtFindings ht_check_findings(const HtCheckReport *report)
{
    const HtVerdict *verdict = report->verdict;
    HtFindings findings = no_findings();
    findings.omitted = add_bad_calls(report, &findings, HT_STANDING_FAILS);
    for (uint32_t i = 0, count = 0; i < verdict->leaks->row_count; i++) {
        if (ht_check_row_is_finding(verdict, i) && is_within_top(report, &findings, &count))
            add_leak(report, &findings, i);
    }
    for (HtBudgetKind kind = 0; kind < HT_BUDGET_COUNT; kind++) {
        if (verdict->budgets[kind].exceeded)
            add_budget(report, &findings, kind);
    }
    for (uint32_t i = 0, count = 0; i < verdict->gaps->len; i++) {
        const HtGap *gap = &g_array_index(verdict->gaps, HtGap, i);
        if (!gap->allowed && is_within_top(report, &findings, &count))
            add(&findings, (HtFinding){HT_FINDING_GAP, .process = gap->process},
                gap->process ? report->recording->processes[gap->process].name : "the recording",
                gap->reason);
    }
    findings.omitted_warnings = add_bad_calls(report, &findings, HT_STANDING_TOLERATED);
    return findings;
}

void ht_findings_clear(HtFindings *findings)
{
    g_clear_pointer(&findings->list, g_array_unref);
}
