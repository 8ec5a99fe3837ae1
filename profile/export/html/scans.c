/* What scans during the run found: the tree of holders, and the parts of RSS. */
#include "profile/export/html/page.h"

#include "profile/analysis/rss.h"
#include "profile/base/error.h"
#include "profile/present/holder_view.h"
#include "profile/present/holders.h"
#include "profile/present/rss.h"

#define SMALLEST_HOLDER 0.01

enum {
    MOST_ROOTS = 40,
    MOST_HOLDERS = 400,
    DEEPEST_HOLDER = 16,
};

static void add_holder(HtHtmlPage *page, const HtHolder *holder, const char *guides, bool compares,
                       uint64_t total)
{
    g_autofree char *title = ht_holder_title(holder), *remark = ht_holder_remark(holder);
    ht_html_add(page, "<tr class=\"%s\"><td><b>%s</b><td class=\"optional\">",
                holder->parent ? "held" : "root",
                compares ? ht_format_change(ht_holder_change(holder), HT_UNIT_BYTES).text
                         : ht_format_size(holder->value).text);
    ht_html_add_bar(page, ht_holder_weight(holder), total);
    ht_html_add(page, "<td>%s<th><div><span class=\"guides\" aria-hidden=\"true\">%s</span><span>",
                ht_format_size(compares ? holder->value : holder->retained).text, guides);
    ht_html_add_named(page, title, remark);
    ht_html_add(page, "</span></div>\n");
}

static void add_holders(HtHtmlPage *page, const GArray *holders, bool compares)
{
    HtHolderView view = {compares, SMALLEST_HOLDER, MOST_ROOTS, DEEPEST_HOLDER};
    uint64_t total = ht_holders_weight(holders);
    if (!total) {
        ht_html_add_paragraph(page, "remark", ht_no_holders_words(&view));
        return;
    }
    g_autofree bool *shown = ht_holders_choose_shown(holders, &view);
    g_autofree uint32_t *last_children = ht_holders_last_children(holders, shown);
    ht_html_add(page,
                "<div class=\"card table\"><table><thead><tr><td>%s<td class=\"optional\">"
                "<td title=\"%s\">%s<th>Holder<tbody>\n",
                compares ? "Change" : "Held", compares ? "" : "what nothing else keeps alive",
                compares ? "Held" : "Retained");
    uint32_t count = 0, listed = 0;
    for (uint32_t i = 0; i < holders->len; i++) {
        const HtHolder *holder = &g_array_index(holders, HtHolder, i);
        count += ht_holder_weight(holder) > 0;
        if (!shown[i + 1] || listed == ht_html_limit(page, MOST_HOLDERS))
            continue;
        g_autofree char *guides = ht_holder_guides(holders, last_children, i);
        add_holder(page, holder, guides, compares, total);
        listed++;
    }
    ht_html_add(page, "</table></div>\n");
    if (listed < count)
        ht_html_add(page,
                    "<p class=\"omitted\">%s more not shown; <code>heaptrack-c report --holders "
                    "--threshold 0</code> lists all.</p>",
                    ht_format_count(count - listed).text);
}

bool ht_html_holders(HtHtmlPage *page, GError **error)
{
    const HtRecording *recording = page->recording;
    if (!ht_recording_has_holders(recording))
        return true;
    g_auto(HtHolderTree) tree = {0};
    g_autoptr(GError) why_none = NULL;
    if (!ht_holder_tree_query(&tree, recording, page->selection, NULL, NULL, &why_none)) {
        if (tree.choice.scan || why_none->code == HT_ERROR_DAMAGED) {
            g_propagate_error(error, g_steal_pointer(&why_none));
            return false;
        }
        ht_html_begin_section(page, "holders", "Holders", why_none->message);
        ht_html_add(page, "</section>\n");
        return true;
    }
    g_autofree char *remark = ht_holder_tree_describe(recording, &tree);
    ht_html_begin_section(page, "holders", "Holders", remark);
    add_holders(page, tree.holders, tree.compares);
    if (tree.lost)
        ht_html_add(page, "<p class=\"remark\">Another %s had no holder then: it was lost.</p>",
                    ht_format_size(tree.lost).text);
    ht_html_add(page, "</section>\n");
    return true;
}

bool ht_html_rss(HtHtmlPage *page, GError **error)
{
    /* As `report` chooses it; or else the scan that the resident bytes are from. */
    uint32_t id = page->costs->scans[page->cost];
    if (!id && !ht_rss_choose_by_gap(page->recording, page->selection, &id, NULL, error))
        return false;
    id = id ?: page->costs->scans[HT_COST_RESIDENT];
    if (!id)
        return true;
    const HtScan *scan = &page->recording->scans[id];
    uint64_t total = ht_rss_total(scan->rss);
    g_autofree char *remark = ht_rss_describe(page->recording, page->selection, scan);
    ht_html_begin_section(page, "rss", "RSS", remark);
    ht_html_add(page, "<div class=\"card table\"><table>\n");
    for (HtRssPart part = 0; part < HT_RSS_PART_COUNT; part++) {
        ht_html_add(page, "<tr><td><b>%s</b><td><small>%s</small><td class=\"optional\">",
                    ht_format_size(scan->rss[part]).text,
                    ht_format_share((double)scan->rss[part], (double)total).text);
        ht_html_add_bar(page, scan->rss[part], total);
        ht_html_add(page, "<th>%s <small>%s</small>\n", ht_rss_part_title(part),
                    ht_rss_part_remark(scan, part));
    }
    ht_html_add(page, "</table></div></section>\n");
    return true;
}
