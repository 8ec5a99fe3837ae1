/* The page of `export --format html`, while it is written. Private to this folder.
 *
 * Each section is one file, and writes finished markup, so the page reads without its scripts.
 * Those are in data/page/; they draw the flame graph, and move the timeline's cursor.
 *
 * The page has a largest size. One that comes out larger is written again with all its limits
 * halved, so every list must take its length from ht_html_limit(), and say what it leaves out. */
#pragma once

#include "profile/analysis/growth.h"
#include "profile/export/export.h"
#include "profile/present/findings.h"
#include "profile/read/timeline.h"

typedef struct HtHtmlTrees HtHtmlTrees;

typedef struct {
    const HtRecording *recording;
    const HtSelection *selection;
    const HtCosts *costs; /* all of them were asked for */
    HtCost cost;          /* the one that is shown first */
    bool with_source;
    HtSourceSearch sources;

    /* What is slow to find is kept from one attempt to the next. */
    HtVerdict *verdict;
    HtHeapTimeline *timeline;
    GArray *advice; /* of HtAdvice; NULL for a recording that has only sums */
    HtHtmlTrees *trees;

    unsigned halvings;
    GString *text;
    GString *links; /* to the sections so far */
} HtHtmlPage;

/* Appends markup. The format knows %s, %u, %f and %%, without flags. A %s is always written as
 * printable text of bounded length, which is safe both in an element and in a quoted attribute. */
void ht_html_add(HtHtmlPage *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, for a paragraph of one class. It writes nothing for text that is NULL or empty. */
void ht_html_add_paragraph(HtHtmlPage *page, const char *class, const char *text);

/* As ht_text_fit(), but characters without width cannot make it long either. */
char *ht_html_fit(const char *text, size_t width);

/* Appends a JSON string that is safe inside a <script>. */
void ht_html_append_json(GString *json, const char *text);

/* A bar that is as long as a part of a whole. */
void ht_html_add_bar(HtHtmlPage *page, uint64_t part, uint64_t whole);

/* Opens a <section>, and links to it from the page's head. `remark` may be NULL. */
void ht_html_begin_section(HtHtmlPage *page, const char *id, const char *title, const char *remark);

static inline uint32_t ht_html_limit(const HtHtmlPage *page, uint32_t usual)
{
    return MAX(usual >> page->halvings, 1);
}

/* A function's short name and its place, side by side. */
void ht_html_add_named(HtHtmlPage *page, const char *name, const char *place);

/* A stack from `start` outward. The frame `own`, if not 0, stands out. */
void ht_html_add_stack(HtHtmlPage *page, HtCursor start, uint32_t own);

/* The lines around a frame's, if the page has source and that file is the one that was recorded. */
void ht_html_add_source(HtHtmlPage *page, uint32_t frame);

/* An origin's stack from its site on, beside the source of its first frame in the user's code. */
void ht_html_add_origin(HtHtmlPage *page, uint32_t origin);

/* The sites of a cost that the page has. */
bool ht_html_add_sites(HtHtmlPage *page, HtCost cost, GError **error);

/* The call trees of all costs, as data for the script, and the legend of their colours. */
HtHtmlTrees *ht_html_trees_new(const HtHtmlPage *page, GError **error);
void ht_html_trees_free(HtHtmlTrees *trees);
void ht_html_add_trees(HtHtmlPage *page);

/* The sections, in their order. One that has nothing to say writes nothing. */
bool ht_html_overview(HtHtmlPage *page, GError **error);
bool ht_html_timeline(HtHtmlPage *page, GError **error);
bool ht_html_leaks(HtHtmlPage *page, GError **error);
bool ht_html_tests(HtHtmlPage *page, GError **error);
bool ht_html_advice(HtHtmlPage *page, GError **error);
bool ht_html_costs(HtHtmlPage *page, GError **error);
bool ht_html_holders(HtHtmlPage *page, GError **error);
bool ht_html_rss(HtHtmlPage *page, GError **error);
