/* What fails `check`, in its words; and the leaks that do not. */
#include "profile/export/html/page.h"

#include "profile/present/bad_calls.h"
#include "profile/present/cycles.h"
#include "profile/present/finding_details.h"
#include "profile/present/frames.h"

enum {
    MOST_FINDINGS = 100,
    OPEN_FINDINGS = 3,
    MOST_PASSING = 30,
    MOST_HELD = 20,
};

static void add_held_group(HtHtmlPage *page, const HtHeldGroup *group, bool with_source)
{
    uint32_t shown = MIN(group->count, ht_html_limit(page, MOST_HELD));
    if (!shown)
        return;
    ht_html_add(page, "<h4>%s</h4><ul class=\"held\">", group->title);
    for (const HtLostBlocks *blocks = group->sites; blocks < group->sites + shown; blocks++) {
        g_autofree char *amount = ht_check_amount(blocks->amount);
        g_autofree char *name = ht_lost_site_name(page->recording, blocks->site);
        g_autofree char *place = ht_frame_place(page->recording, blocks->site->frame);
        ht_html_add(page, "<li class=\"beside\"><div><b>%s</b> %s ", amount,
                    blocks->site->type ? "of" : "from");
        ht_html_add_named(page, name, place);
        ht_html_add(page, "</div>");
        /* The first member of a cycle is the leak's own site, whose source stands above. */
        if (with_source && blocks > group->sites)
            ht_html_add_source(page, blocks->site->frame);
    }
    if (shown < group->count)
        ht_html_add(page, "<li class=\"omitted\">and %s more",
                    ht_format_count(group->count - shown).text);
    ht_html_add(page, "</ul>");
}

static void add_held(HtHtmlPage *page, const HtLeakRow *row)
{
    HtHeldGroup groups[HT_HELD_GROUP_COUNT];
    ht_leak_held_groups(row, groups);
    for (HtHeldGroupKind kind = 0; kind < HT_HELD_GROUP_COUNT; kind++)
        add_held_group(page, &groups[kind], kind == HT_HELD_CYCLE);
    g_autofree char *holder = ht_leak_describe_holder(page->recording, row);
    ht_html_add_paragraph(page, "remark", holder);
}

static void add_bad_call(HtHtmlPage *page, const HtBadCall *call)
{
    HtBadCallStack stacks[HT_BAD_CALL_STACKS];
    size_t count = ht_bad_call_stacks(page->recording, call, stacks);
    for (size_t i = 0; i < count; i++) {
        ht_html_add(page, "<h4>%s</h4>", stacks[i].label);
        ht_html_add_origin(page, stacks[i].origin);
    }
    if (!call->whole)
        ht_html_add_paragraph(page, "omitted", HT_WHOLE_STACK_ADVICE);
}

static void add_finding(HtHtmlPage *page, const HtFinding *finding, const char *class, bool open)
{
    const char *label = finding->kind == HT_FINDING_GAP ? "Cannot tell: "
                        : finding->is_warning           ? "Warning: "
                        : finding->bad_call             ? "Error: "
                                                        : "";
    if (!finding->origin) {
        ht_html_add(page, "<p class=\"card finding %s\">%s%s</p>\n", class, label,
                    finding->message);
        return;
    }
    ht_html_add(page,
                "<details class=\"card finding %s\"%s><summary>%s%s</summary><div class=\"body\">",
                class, open ? " open" : "", label, finding->message);
    g_autofree char *tests = ht_finding_describe_tests(page->recording, finding);
    if (tests)
        ht_html_add_paragraph(page, "remark", tests);
    g_autofree char *context = ht_finding_describe_context(page->recording, finding);
    ht_html_add_paragraph(page, "remark", context);
    if (finding->bad_call)
        add_bad_call(page, &finding->bad_call->call);
    else
        ht_html_add_origin(page, finding->origin);
    if (finding->row)
        add_held(page, finding->row);
    ht_html_add(page, "</div></details>\n");
}

/* The verdict's line sums up those that are suppressed or not judged. */
static bool is_listed_as_passing(const HtLeakRow *row)
{
    return row->kind == HT_LEAK_POSSIBLE && row->judged && !row->rule;
}

static void add_passing(HtHtmlPage *page, uint32_t count)
{
    const HtLeakList *leaks = page->verdict->leaks;
    uint32_t left = MIN(count, ht_html_limit(page, MOST_PASSING));
    g_autofree char *stacks = ht_describe_count(left, count, "stack", "stacks");
    ht_html_add(page,
                "<div class=\"heading\"><h3>Possibly lost</h3><p class=\"remark\">%s They do not "
                "fail the check. %s.</p></div>\n",
                ht_finding_types[HT_LEAK_POSSIBLE].meaning, stacks);
    for (const HtLeakRow *row = leaks->rows; left; row++) {
        if (!is_listed_as_passing(row))
            continue;
        g_autofree char *message = ht_leak_describe(page->recording, row);
        add_finding(page,
                    &(HtFinding){(HtFindingKind)row->kind, .message = message,
                                 .origin = row->origin, .process = row->process, .row = row},
                    "unknown", false);
        left--;
    }
}

bool ht_html_leaks(HtHtmlPage *page, G_GNUC_UNUSED GError **error)
{
    const HtLeakList *leaks = page->verdict->leaks;
    HtCheckReport report = {page->recording, page->verdict, .sources = page->sources,
                            .top = ht_html_limit(page, MOST_FINDINGS)};
    g_auto(HtFindings) findings = ht_check_findings(&report);
    uint32_t passing = 0;
    for (uint32_t i = 0; i < leaks->row_count; i++)
        passing += is_listed_as_passing(&leaks->rows[i]);
    if (!findings.list->len && !passing)
        return true;
    bool has_bad_calls = false;
    for (unsigned i = 0; i < findings.list->len; i++)
        has_bad_calls |= g_array_index(findings.list, HtFinding, i).bad_call != NULL;
    ht_html_begin_section(page, "leaks", has_bad_calls ? "Leaks and Errors" : "Leaks", NULL);
    for (unsigned i = 0; i < findings.list->len; i++) {
        const HtFinding *finding = &g_array_index(findings.list, HtFinding, i);
        add_finding(page, finding,
                    finding->kind == HT_FINDING_GAP || finding->is_warning ? "unknown" : "failed",
                    i < OPEN_FINDINGS);
    }
    uint32_t omitted = findings.omitted + findings.omitted_warnings;
    if (omitted)
        ht_html_add(
            page,
            "<p class=\"omitted\">%s more not shown; <code>heaptrack-c check --top 0</code> "
            "lists all.</p>",
            ht_format_count(omitted).text);
    if (passing)
        add_passing(page, passing);
    ht_html_add(page, "</section>\n");
    return true;
}
