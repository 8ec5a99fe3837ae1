/* The run, the verdict and the totals. */
#include "profile/export/html/page.h"

#include "profile/base/text.h"
#include "profile/present/costs.h"
#include "profile/present/frames.h"
#include "profile/present/run.h"
#include "profile/present/selection.h"
#include "profile/present/totals.h"
#include "profile/present/verdict.h"

enum {
    COMMAND_WIDTH = 400,
    MOST_DEATHS = 8,
    MOST_WARNINGS = 8,
};

static void add_run(HtHtmlPage *page)
{
    const HtRecording *recording = page->recording;
    const char *command = recording->run.command;
    g_autofree char *title =
        ht_html_fit(*command ? command : ht_text_base_name(recording->path), COMMAND_WIDTH);
    g_autofree char *facts = ht_run_facts(recording, page->timeline->peak_rss);
    ht_html_add(page, "<h1>%s</h1>", title);
    ht_html_add_paragraph(page, "remark", facts);
    g_autofree char *selection =
        ht_selection_describe(page->recording, page->selection, page->costs);
    ht_html_add_paragraph(page, "notice selection", selection);
    g_auto(GStrv) notices = ht_run_notices(recording, page->costs);
    for (char **notice = notices; *notice; notice++)
        ht_html_add_paragraph(page, "notice", *notice);
}

static void add_verdict(HtHtmlPage *page)
{
    static const char *const classes[] = {[HT_OUTCOME_CLEAN] = "clean",
                                          [HT_OUTCOME_FAILED] = "failed",
                                          [HT_OUTCOME_UNKNOWN] = "unknown"};
    const HtVerdict *verdict = page->verdict;
    g_autofree char *headline = ht_verdict_headline(page->selection, verdict);
    g_autofree char *details = ht_verdict_details(verdict);
    g_autofree char *summary = ht_check_summary(&(HtCheckReport){page->recording, verdict});
    ht_html_add(page, "<div id=\"verdict\" class=\"%s\"><h2>%s</h2>", classes[verdict->outcome],
                headline);
    ht_html_add_paragraph(page, "summary", summary);
    /* The line of `check` has the other details. */
    if (verdict->gaps->len)
        ht_html_add_paragraph(page, "remark", details);
    if (page->costs->instant || ht_selection_is_range(page->selection) ||
        ht_selection_has_sizes(page->selection))
        ht_html_add_paragraph(page, "remark",
                              "The verdict is about the whole run, and blocks of every size.");
    ht_html_add(page, "</div>\n");
    uint32_t count = verdict->warnings->len, shown = MIN(count, ht_html_limit(page, MOST_WARNINGS));
    for (uint32_t i = 0; i < shown; i++)
        ht_html_add_paragraph(page, "notice", verdict->warnings->pdata[i]);
    if (shown < count)
        ht_html_add(page, "<p class=\"omitted\">and %u more warnings</p>", count - shown);
}

static char *note_on(const HtHtmlPage *page, HtCost cost)
{
    if (cost == HT_COST_GROWTH && page->costs->growth->possible)
        return g_strdup_printf("possibly %s more",
                               ht_format_size(page->costs->growth->possible).text);
    return ht_total_note(page->recording, page->selection, page->costs, NULL, cost,
                         page->costs->totals[HT_COST_ALLOCATIONS]);
}

static void add_total(HtHtmlPage *page, HtCost cost)
{
    const HtCosts *costs = page->costs;
    g_autofree char *title = ht_costs_heading(costs, cost);
    g_autofree char *note = note_on(page, cost);
    if (costs->values[cost])
        ht_html_add(page, "<a href=\"#costs\" data-cost=\"%s\" title=\"%s\">",
                    ht_cost_kinds[cost].name,
                    ht_cost_meaning(page->recording, page->selection, cost));
    else
        ht_html_add(page, "<a title=\"%s\">", costs->absent[cost]);
    ht_html_add(page, "<span>%s</span> <b>%s</b> <small>%s</small></a>\n", title,
                costs->values[cost] ? ht_format_cost(cost, costs->totals[cost]).text : "—", note);
}

static void add_deaths(HtHtmlPage *page)
{
    const HtRecording *recording = page->recording;
    g_autofree bool *selected = ht_select_processes(recording, page->selection);
    uint32_t count = 0, most = ht_html_limit(page, MOST_DEATHS);
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        if (!selected[id] || !process->fatal_stack || count++ >= most)
            continue;
        g_autofree char *death = ht_process_describe_death(process);
        uint32_t frame = ht_frame_of_death(recording, process->fatal_stack);
        ht_html_add(page,
                    "<details class=\"card finding failed\"%s><summary>%s</summary>"
                    "<div class=\"body\"><div class=\"beside\">",
                    count == 1 ? " open" : "", death);
        ht_html_add_stack(page, ht_cursor_at(recording, process->fatal_stack), frame);
        ht_html_add_source(page, frame);
        ht_html_add(page, "</div></div></details>\n");
    }
    if (count > most)
        ht_html_add(page, "<p class=\"omitted\">Signals killed %s more.</p>",
                    ht_format_count(count - most).text);
}

bool ht_html_overview(HtHtmlPage *page, G_GNUC_UNUSED GError **error)
{
    ht_html_add(page, "<section id=\"overview\">");
    add_run(page);
    add_verdict(page);
    ht_html_add(page, "<div id=\"totals\">\n");
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (ht_cost_has_flag(cost, HT_FLAG_MAIN) ||
            (ht_cost_has_flag(cost, HT_FLAG_TOTALLED_IF_KNOWN) && page->costs->values[cost]))
            add_total(page, cost);
    }
    /* Or a server that keeps all that it gains would show nothing here but "No leaks". */
    if (page->costs->growth && (page->costs->growth->total || page->costs->growth->possible))
        add_total(page, HT_COST_GROWTH);
    ht_html_add(page, "</div>\n");
    add_deaths(page);
    ht_html_add(page, "</section>\n");
    return true;
}
