/* The sizes and lifetimes of blocks, each bar with the site that has most of it. */
#include "cli/commands/report/report.h"

#include "cli/terminal/table.h"
#include "profile/analysis/histogram.h"
#include "profile/analysis/names.h"
#include "profile/base/units.h"

#include <math.h>

enum {
    BAR_WIDTH = 24,
    EIGHTHS = 8
};

typedef struct {
    const char *key, *title, *remark;
    bool lifetimes;
    size_t count;
} Kind;

static const Kind kinds[] = {
    {"sizes", "Sizes", "of the blocks allocated", false, HT_SIZE_BINS},
    {"lifetimes", "Lifetimes", "from allocation to release", true, HT_LIFETIME_BINS},
};

static const HtBin *bins_of(const HtHistogram *histogram, const Kind *kind)
{
    return kind->lifetimes ? histogram->lifetimes : histogram->sizes;
}

static char *label_of(const Kind *kind, size_t bin)
{
    return kind->lifetimes ? g_strdup(ht_lifetime_bin_label(bin)) : ht_size_bin_label(bin);
}

/* Returns 0 for an empty bin. */
static uint32_t top_site(const HtHistograms *histograms, const Kind *kind, size_t bin,
                         uint64_t *blocks)
{
    uint32_t top = 0;
    *blocks = 0;
    for (uint32_t site = 1; site <= histograms->function_count; site++) {
        if (histograms->sites[site] &&
            bins_of(histograms->sites[site], kind)[bin].blocks > *blocks) {
            *blocks = bins_of(histograms->sites[site], kind)[bin].blocks;
            top = site;
        }
    }
    return top;
}

static char *make_bar(uint64_t value, uint64_t largest)
{
    static const char *const ends[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    long eighths = lround((double)value / (double)largest * BAR_WIDTH * EIGHTHS);
    eighths = MAX(eighths, value > 0);
    GString *bar = g_string_new(NULL);
    for (long i = 0; i < eighths / EIGHTHS; i++)
        g_string_append(bar, "█");
    return g_string_free(g_string_append(bar, ends[eighths % EIGHTHS]), FALSE);
}

static void print_histogram(const HtReport *report, const HtHistograms *histograms,
                            const Kind *kind)
{
    const HtBin *bins = bins_of(&histograms->all, kind);
    uint64_t largest = 0;
    for (size_t bin = 0; bin < kind->count; bin++)
        largest = MAX(largest, bins[bin].blocks);
    ht_print_heading(kind->title, "%s%s", kind->remark, largest ? "" : "; none");
    g_autoptr(HtTextTable) table = ht_text_table_new("  ", "rrrlL");
    if (largest)
        ht_text_table_add_titles(
            table, (const char *[]){"", "blocks", "bytes", "", "site with most blocks"});
    for (size_t bin = 0; bin < kind->count; bin++) {
        uint64_t blocks;
        uint32_t site = top_site(histograms, kind, bin, &blocks);
        if (!site)
            continue;
        g_autofree char *label = label_of(kind, bin), *bar = make_bar(bins[bin].blocks, largest);
        g_autofree char *leader = g_strdup_printf(
            "%4s %s", ht_format_share((double)blocks, (double)bins[bin].blocks).text,
            ht_function_short_name(report->recording, site));
        ht_text_table_add(table, label);
        ht_text_table_add(table, ht_format_count(bins[bin].blocks).text);
        ht_text_table_add(table, ht_format_size(bins[bin].bytes).text);
        ht_text_table_add(table, bar);
        ht_text_table_colour(table, report->colours->blue);
        ht_text_table_add(table, leader);
    }
}

static void add_histogram(const HtReport *report, const HtHistograms *histograms, const Kind *kind)
{
    JsonBuilder *json = report->json;
    ht_json_begin_array(json, kind->key);
    for (size_t bin = 0; bin < kind->count; bin++) {
        uint64_t blocks;
        uint32_t site = top_site(histograms, kind, bin, &blocks);
        if (!site)
            continue;
        json_builder_begin_object(json);
        if (kind->lifetimes) {
            ht_json_set_bool(json, "freed", bin != HT_BIN_NOT_FREED);
            ht_json_set_number_if(json, "under_us", ht_lifetime_bin_limit(bin),
                                  (int64_t)ht_lifetime_bin_limit(bin));
        } else {
            ht_json_set_number_if(json, "up_to", bin + 1 < kind->count,
                                  (int64_t)ht_size_bin_limit(bin));
        }
        ht_json_set_number(json, "blocks", (int64_t)bins_of(&histograms->all, kind)[bin].blocks);
        ht_json_set_number(json, "bytes", (int64_t)bins_of(&histograms->all, kind)[bin].bytes);
        ht_json_set_text(json, "top_site", ht_function_bare_name(report->recording, site));
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

bool ht_report_histograms(const HtReport *report, GError **error)
{
    g_autoptr(HtHistograms) histograms =
        ht_histograms_query(report->recording, report->selection, NULL, error);
    for (size_t i = 0; histograms && i < G_N_ELEMENTS(kinds); i++)
        (report->json ? add_histogram : print_histogram)(report, histograms, &kinds[i]);
    return histograms != NULL;
}
