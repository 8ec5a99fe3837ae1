/* The top sites of a cost, each with its lines, its heaviest stack and its source. */
#include "profile/export/html/page.h"

#include "profile/analysis/names.h"
#include "profile/present/costs.h"
#include "profile/present/frames.h"
#include "profile/present/holders.h"
#include "profile/present/possible_growth.h"
#include "profile/present/source_places.h"

enum {
    MOST_SITES = 25,
    MOST_LINES = 8,
};

static void add_figures(HtHtmlPage *page, HtCost cost, uint64_t value)
{
    uint64_t total = page->costs->totals[cost];
    ht_html_add(page, "<b>%s</b> <small>%s</small> ", ht_format_cost(cost, value).text,
                ht_format_share((double)value, (double)total).text);
    ht_html_add_bar(page, value, total);
}

/* The smallest are summed in one row, so that the rows always add up to the site. */
static void add_lines(HtHtmlPage *page, HtCost cost, const HtSiteCost *site,
                      const HtSiteLine *lines)
{
    uint32_t shown = MIN(site->line_count, ht_html_limit(page, MOST_LINES));
    uint64_t rest = site->value;
    ht_html_add(page, "<ul class=\"lines\">");
    for (uint32_t i = 0; i < shown; i++) {
        g_autofree char *place = ht_frame_place(page->recording, lines[i].frame);
        ht_html_add(page, "<li class=\"row\">");
        add_figures(page, cost, lines[i].value);
        ht_html_add(page, "<span>%s</span>", place);
        rest -= lines[i].value;
    }
    if (shown < site->line_count) {
        ht_html_add(page, "<li class=\"row\">");
        add_figures(page, cost, rest);
        ht_html_add(page, "<span>%u more lines</span>", site->line_count - shown);
    }
    ht_html_add(page, "</ul>");
}

static bool add_roots(HtHtmlPage *page, HtCost cost, const HtSiteCost *site, GError **error)
{
    const HtRecording *recording = page->recording;
    if (cost != HT_COST_PEAK || !ht_recording_has_holders(recording))
        return true;
    g_autoptr(GArray) roots =
        ht_roots_of_site(recording, page->costs->values[cost], site->function,
                         ht_origin_process(recording, site->origin), page->costs->peak_time, error);
    g_autofree char *text = roots && roots->len ? ht_describe_roots(recording, roots) : NULL;
    ht_html_add_paragraph(page, "remark", text);
    return roots != NULL;
}

static bool add_site(HtHtmlPage *page, HtCost cost, const HtSiteCost *site, const HtSiteLine *lines,
                     GError **error)
{
    const HtRecording *recording = page->recording;
    g_autofree char *place =
        ht_frame_place_of_sum(recording, site->frame, site->line_value, site->value);
    ht_html_add(page, "<details><summary><div class=\"row\">");
    add_figures(page, cost, site->value);
    ht_html_add(page, "<span>");
    ht_html_add_named(page, ht_function_short_name(recording, site->function), place);
    ht_html_add(page, "</span></div></summary>");
    if (site->line_count > 1)
        add_lines(page, cost, site, lines);
    ht_html_add(page, "<div class=\"body\">");
    if (!add_roots(page, cost, site, error))
        return false;
    if (site->stack_count > 1)
        ht_html_add(page, "<p class=\"remark\">The heaviest of %s stacks has %s:</p>",
                    ht_format_count(site->stack_count).text,
                    ht_format_cost(cost, site->stack_value).text);
    ht_html_add_origin(page, site->origin);
    ht_html_add(page, "<button class=\"find scripted\" type=\"button\">Find in the Flame Graph"
                      "</button></div></details>\n");
    return true;
}

/* It is shown while `cost` is chosen. */
static void begin_card(HtHtmlPage *page, HtCost cost, const char *title, const char *meaning,
                       const char *count)
{
    ht_html_add(page,
                "<div class=\"card sites\" data-cost=\"%s\"%s><p class=\"caption\"><b>%s</b> "
                "<small>%s; %s</small></p>\n",
                ht_cost_kinds[cost].name, cost == page->cost ? "" : " hidden", title, meaning,
                count);
}

static void add_doubt(HtHtmlPage *page, const HtGrowthDoubt *doubt)
{
    const HtRecording *recording = page->recording;
    g_autofree char *place = ht_frame_place(recording, ht_doubt_frame(recording, doubt));
    g_autofree char *reason = ht_doubt_reason(recording, doubt);
    ht_html_add(page, "<details><summary><div class=\"row\"><b>%s</b> <small></small> ",
                ht_format_size(doubt->bytes).text);
    ht_html_add_bar(page, doubt->bytes, page->costs->growth->total + page->costs->growth->possible);
    ht_html_add(page, "<span>");
    ht_html_add_named(page, ht_function_short_name(recording, doubt->function), place);
    ht_html_add(page, " <small>· %s</small></span></div></summary><div class=\"body\">", reason);
    ht_html_add_origin(page, doubt->origin);
    ht_html_add(page, "</div></details>\n");
}

static void add_possible_growth(HtHtmlPage *page)
{
    const HtGrowth *growth = page->costs->growth;
    uint32_t shown = MIN(growth->doubt_count, ht_html_limit(page, MOST_SITES));
    g_autofree char *count = ht_describe_count(shown, growth->doubt_count, "site", "sites");
    begin_card(page, HT_COST_GROWTH, HT_POSSIBLE_GROWTH_TITLE, HT_POSSIBLE_GROWTH_MEANING, count);
    for (uint32_t i = 0; i < shown; i++)
        add_doubt(page, &growth->doubts[i]);
    ht_html_add(page, "</div>\n");
}

bool ht_html_add_sites(HtHtmlPage *page, HtCost cost, GError **error)
{
    g_autoptr(GArray) lines = NULL;
    g_autoptr(GArray) ranking =
        ht_sites_rank_with_lines(page->recording, page->costs->values[cost], &lines);
    uint32_t shown = MIN(ranking->len, ht_html_limit(page, MOST_SITES));
    g_autofree char *title = ht_costs_heading(page->costs, cost);
    g_autofree char *count = ht_describe_count(shown, ranking->len, "site", "sites");
    begin_card(page, cost, title, ht_cost_meaning(page->recording, page->selection, cost),
               ranking->len             ? count
               : cost == HT_COST_GROWTH ? ht_no_growth_remark(page->costs->growth)
                                        : "none");
    uint64_t rest = page->costs->totals[cost];
    for (uint32_t i = 0, line = 0; i < shown; i++) {
        const HtSiteCost *site = &g_array_index(ranking, HtSiteCost, i);
        if (!add_site(page, cost, site, &g_array_index(lines, HtSiteLine, line), error))
            return false;
        line += site->line_count;
        rest -= site->value;
    }
    if (shown < ranking->len) {
        ht_html_add(page, "<div class=\"row rest\">");
        add_figures(page, cost, rest);
        ht_html_add(page, "<span>%s more, not shown</span></div>",
                    ht_format_count(ranking->len - shown).text);
    }
    ht_html_add(page, "</div>\n");
    if (cost == HT_COST_GROWTH && page->costs->growth->doubt_count)
        add_possible_growth(page);
    return true;
}
