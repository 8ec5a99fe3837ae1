/* Puts the page together, within its largest size. */
#include "profile/export/html/page.h"

#include "profile/advice/advice.h"
#include "profile/base/data.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

enum {
    LARGEST_PAGE = 5 * 1000 * 1000,
    MOST_HALVINGS = 16, /* which leave one entry in each list */
};

static bool (*const sections[])(HtHtmlPage *page, GError **error) = {
    ht_html_overview, ht_html_timeline, ht_html_leaks,   ht_html_tests,
    ht_html_advice,   ht_html_costs,    ht_html_holders, ht_html_rss,
};

static const char *const styles[] = {"page/page.css", "page/lists.css", "page/charts.css", NULL};
static const char *const scripts[] = {
    "figures.js",    "page/elements.js", "page/call_tree.js", "page/flame_graph.js",
    "page/costs.js", "page/timeline.js", "page/main.js",      NULL};

static void clear_page(HtHtmlPage *page)
{
    g_clear_pointer(&page->verdict, ht_verdict_free);
    g_clear_pointer(&page->timeline, ht_heap_timeline_free);
    g_clear_pointer(&page->advice, g_array_unref);
    g_clear_pointer(&page->trees, ht_html_trees_free);
    g_string_free(page->text, TRUE);
    g_string_free(page->links, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HtHtmlPage, clear_page)

static bool query(HtHtmlPage *page, HtSuppressions *suppressions, GError **error)
{
    /* As in `check`, a process that is asked for is judged, with the blocks that it inherited. */
    const char *const processes[] = {page->selection->process, NULL};
    HtSelection blocks = *page->selection;
    blocks.process = NULL;
    HtVerdictOptions rules = {.leaks = {&blocks, *processes ? processes : NULL, suppressions}};
    if (!(page->verdict = ht_verdict_query(page->recording, &rules, NULL, error)) ||
        !(page->timeline = ht_heap_timeline_read(page->recording, NULL, error)) ||
        !(page->trees = ht_html_trees_new(page, error)))
        return false;
    if (!ht_advice_is_possible(page->recording))
        return true;
    g_autoptr(GError) cause = NULL;
    page->advice = ht_advice_query(page->recording, page->selection, page->costs,
                                   HT_ADVICE_THOROUGH, NULL, &cause);
    /* The page's notices say that advice needs a later range. */
    if (page->advice || g_error_matches(cause, HT_ERROR, HT_ERROR_GONE))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static char *join_files(const char *const *names)
{
    GString *text = g_string_new(NULL);
    for (; *names; names++)
        g_string_append(text, ht_data_text(*names));
    return g_string_free(text, FALSE);
}

static char *hash_for_policy(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* The policy lets the browser load nothing, and run only this style and this script. Without an
 * icon, it would ask the page's server for one. */
static void add_head(HtHtmlPage *page, const char *command, const char *script)
{
    g_autofree char *style = join_files(styles);
    g_autofree char *style_hash = hash_for_policy(style), *script_hash = hash_for_policy(script);
    ht_html_add(page,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
                "form-action 'none'; require-trusted-types-for 'script'\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n<title>%s · heaptrack-c</title>\n",
                script_hash, style_hash, command);
    g_string_append_printf(page->text, "<style>%s</style></head>\n", style);
}

static void add_footer(HtHtmlPage *page)
{
    ht_html_add(page, "<footer>");
    if (page->halvings)
        ht_html_add(page,
                    "<p>Lists and graphs are shorter than usual, to keep this page under %s.</p>",
                    ht_format_size(LARGEST_PAGE).text);
    ht_html_add(page,
                "<p>%s The recording has everything: open it with <code>heaptrack-c view</code> or "
                "<code>heaptrack-c report</code>.</p></footer>\n",
                page->with_source
                    ? "Source is shown only from files that are as they were recorded."
                    : "Source lines were left out.");
}

static bool write_page(HtHtmlPage *page, const char *command, GError **error)
{
    g_string_truncate(page->text, 0);
    g_string_truncate(page->links, 0);
    g_autofree char *script = join_files(scripts);
    add_head(page, command, script);
    ht_html_add(page, "<body><header><a class=\"brand\" href=\"#overview\">heaptrack-c</a>"
                      "<nav aria-label=\"Sections\">");
    size_t place_of_links = page->text->len;
    ht_html_add(page, "</nav><button id=\"theme\" class=\"scripted\" type=\"button\" "
                      "aria-label=\"Switch between light and dark\" "
                      "title=\"Switch between light and dark\"></button></header>\n<main>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (!sections[i](page, error))
            return false;
    }
    ht_html_add(page, "</main>\n");
    add_footer(page);
    g_string_append_printf(page->text, "<script>%s</script>\n</body></html>\n", script);
    g_string_insert(page->text, (gssize)place_of_links, page->links->str);
    return true;
}

bool ht_export_html(const HtExport *export, GError **error)
{
    g_autofree char *root = realpath(".", NULL);
    g_auto(HtHtmlPage) page = {
        export->recording,
        export->selection,
        export->costs,
        export->cost,
        .with_source = !export->no_source,
        .sources = {export->recording, root ?: "/"},
        .text = g_string_new(NULL),
        .links = g_string_new(NULL),
    };
    if (!query(&page, export->suppressions, error))
        return false;
    g_autofree char *command = ht_export_command(export);
    do {
        if (!write_page(&page, command, error))
            return false;
    } while (page.text->len > LARGEST_PAGE && ++page.halvings <= MOST_HALVINGS);
    fwrite(page.text->str, 1, page.text->len, export->stream);
    return true;
}
