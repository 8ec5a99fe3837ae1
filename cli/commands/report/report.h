/* The parts of `report`. A view prints text, which may go into a Markdown document, or adds to
 * `json` where that is not NULL. */
#pragma once

#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/terminal/markdown.h"
#include "cli/terminal/terminal.h"
#include "profile/analysis/growth.h"
#include "profile/analysis/sites.h"

enum {
    HT_CHART_LABEL_WIDTH = 9,
    HT_CHART_COLUMNS = 80, /* at most */
};

typedef struct HtAdviceJob HtAdviceJob;

typedef struct {
    const HtRecording *recording;
    const HtSelection *selection;
    const HtCosts *costs;
    const HtGrowth *growth; /* or NULL */
    HtAdviceJob *advice;    /* or NULL */
    HtCost cost;            /* never absent, except in the overview */
    bool ranks_processes;   /* --processes with --by */
    bool overview;          /* nothing in particular was asked for */
    uint32_t top, depth;    /* HT_NO_LIMIT for all; 0 where the view chooses */
    const char *callers;
    bool bottom_up;
    double threshold;

    JsonBuilder *json;
    HtMarkdown *markdown; /* or NULL */

    const HtColours *colours;
    size_t width;
} HtReport;

/* What every report begins with: the run, the selection and the totals. */
bool ht_report_summary(const HtReport *report, GError **error);
bool ht_report_chart(const HtReport *report, GError **error);
bool ht_report_memory(const HtReport *report, GError **error);
bool ht_report_cpu(const HtReport *report, GError **error); /* for JSON */
bool ht_report_rss(const HtReport *report, GError **error);

bool ht_report_sites(const HtReport *report, GError **error);
bool ht_report_possible_growth(const HtReport *report, GError **error);
bool ht_report_cycles(const HtReport *report, GError **error);
bool ht_report_processes(const HtReport *report, GError **error);
bool ht_report_fatal_stacks(const HtReport *report, GError **error);
bool ht_report_bad_calls(const HtReport *report, GError **error);
bool ht_report_missing_names(const HtReport *report, GError **error);
bool ht_report_unread_scripts(const HtReport *report, GError **error);
bool ht_report_holders(const HtReport *report, GError **error);
bool ht_report_threads(const HtReport *report, GError **error);
bool ht_report_tree(const HtReport *report, GError **error);
bool ht_report_functions(const HtReport *report, GError **error);
bool ht_report_callers(const HtReport *report, GError **error);
bool ht_report_histograms(const HtReport *report, GError **error);
bool ht_report_advice(const HtReport *report, GError **error);

/* Starts the search for advice on a thread of its own, once the report has its costs. Returns NULL
 * for the overview of a recording that can have none. */
HtAdviceJob *ht_advice_job_start(const HtReport *report);
void ht_advice_job_free(HtAdviceJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtAdviceJob, ht_advice_job_free)

/* Adds the array `sites` to the JSON. `values` are by origin, and may be NULL. */
void ht_report_add_sites(const HtReport *report, const uint64_t *values);

/* A cost's values by origin and its total, growth included. */
const uint64_t *ht_report_values(const HtReport *report, HtCost cost);
uint64_t ht_report_total(const HtReport *report, HtCost cost);

/* "Peak", or "Live" at an instant. */
char *ht_report_cost_title(const HtReport *report, HtCost cost);

/* Prints sentences, indented and wrapped. */
void ht_report_paragraph(const HtReport *report, const char *colour, const char *text);
void ht_report_indented_paragraph(const HtReport *report, size_t indent, const char *colour,
                                  const char *text);

/* Prints a name, cut so that it and its remark fit in what is left of the line. */
void ht_report_print_named(const HtReport *report, size_t used, const char *colour,
                           const char *name, const char *remark);

/* Returns an array of HtStackLine. Unless --depth is given, frameworks are folded and wrappers left
 * out. */
GArray *ht_report_stack_lines(const HtReport *report, HtCursor site);

/* These print all but the first of `lines`, an array of HtStackLine. */
void ht_report_print_callers(const HtReport *report, size_t indent, const GArray *lines);
void ht_report_print_callers_in_a_row(const HtReport *report, size_t indent, const GArray *lines);

/* The same as one line, for a table's cell. */
char *ht_report_list_callers(const HtReport *report, const GArray *lines);

/* For a site of the peak or of growth: a line that names its roots, if an inspection knows them;
 * else NULL. The second says how to get one, if there is none. */
char *ht_report_held_by(const HtReport *report, HtCost cost, const HtSiteCost *site);
void ht_report_suggest_inspecting(const HtReport *report);

/* Adds a stack to the JSON. The frames inside `site` are marked as wrappers. */
void ht_report_add_stack(const HtReport *report, const char *name, uint32_t stack, HtCursor site);
