/* The section that shows one cost at a time: its menu, the frame of its flame graph, its sites. */
#include "profile/export/html/page.h"

#include "profile/present/costs.h"
#include "profile/present/missing_names.h"
#include "profile/present/overview.h"

/* No growth may only mean that there was no time to judge it. */
static char *describe_total(const HtHtmlPage *page, HtCost cost)
{
    if (cost != HT_COST_GROWTH || page->costs->totals[cost])
        return ht_cost_describe_figure(page->recording, page->selection, cost,
                                       page->costs->totals[cost]);
    return g_strdup(ht_no_growth_words(page->costs->growth));
}

static void add_menu(HtHtmlPage *page)
{
    ht_html_add(page, "<select id=\"cost\" aria-label=\"Cost\" autocomplete=\"off\">\n");
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (!page->costs->values[cost])
            continue;
        g_autofree char *title = ht_costs_heading(page->costs, cost);
        g_autofree char *total = describe_total(page, cost);
        ht_html_add(page,
                    "<option value=\"%s\" data-total=\"%s\" data-meaning=\"%s\" data-unit=\"%s\"%s>"
                    "%s</option>\n",
                    ht_cost_kinds[cost].name, total,
                    ht_cost_meaning(page->recording, page->selection, cost),
                    ht_unit_name(ht_cost_kinds[cost].unit), cost == page->cost ? " selected" : "",
                    title);
    }
    ht_html_add(page, "</select>");
}

static void add_flame_graph(HtHtmlPage *page)
{
    ht_html_add(page, "<noscript><p class=\"notice\">The flame graph and the other costs need "
                      "JavaScript.</p></noscript>\n"
                      "<div class=\"card scripted\"><div class=\"toolbar\">");
    add_menu(page);
    ht_html_add(
        page,
        "<select id=\"direction\" aria-label=\"Direction\" autocomplete=\"off\">"
        "<option value=\"down\">Top-Down</option><option value=\"up\">Bottom-Up</option></select>"
        "<button id=\"zoom-out\" type=\"button\">Zoom Out</button>"
        "<output id=\"matches\" for=\"search\"></output>"
        "<input id=\"search\" type=\"search\" placeholder=\"Search functions  /\" "
        "aria-label=\"Search functions\" autocomplete=\"off\" spellcheck=\"false\"></div>\n"
        "<p class=\"caption\"><b id=\"cost-total\"></b> <small id=\"cost-meaning\"></small></p>"
        "<div id=\"flames\" role=\"tree\" tabindex=\"0\" aria-label=\"Flame graph\" "
        "aria-describedby=\"keys\"></div><div id=\"frame\"></div>\n");
    ht_html_add_trees(page);
    ht_html_add(page, "<p id=\"pruned\" class=\"omitted\"></p><p id=\"keys\" class=\"omitted\">"
                      "Click or <kbd>Enter</kbd> zooms in, and <kbd>Esc</kbd> out. The arrow keys "
                      "move. <kbd>/</kbd> searches, and <kbd>Enter</kbd> there goes to the next "
                      "match.</p></div>\n");
}

static void add_absent(HtHtmlPage *page)
{
    bool any = false;
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (page->costs->values[cost])
            continue;
        if (!any)
            ht_html_add(page,
                        "<details id=\"absent\"><summary>Costs without a figure</summary><ul>");
        any = true;
        ht_html_add(page, "<li><b>%s</b>: %s", ht_cost_kinds[cost].title,
                    page->costs->absent[cost]);
    }
    if (any)
        ht_html_add(page, "</ul></details>\n");
}

bool ht_html_costs(HtHtmlPage *page, GError **error)
{
    ht_html_begin_section(page, "costs", "Flame Graph", NULL);
    add_flame_graph(page);
    ht_html_add(page, "</section>\n");
    ht_html_begin_section(page, "sites", "Sites", NULL);
    for (HtCost cost = 0; cost < HT_COST_COUNT; cost++) {
        if (page->costs->values[cost] && !ht_html_add_sites(page, cost, error))
            return false;
    }
    g_autofree char *names =
        ht_missing_names_advice(page->recording, page->costs->values[page->cost]);
    ht_html_add_paragraph(page, "notice", names);
    add_absent(page);
    ht_html_add(page, "</section>\n");
    return true;
}
