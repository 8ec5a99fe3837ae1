/* What every export says about itself, as its file may travel without the recording. */
#include "profile/export/export.h"
#include "profile/present/run.h"

#include "profile/base/text.h"
#include "profile/base/units.h"
#include "profile/present/estimates.h"
#include "profile/present/possible_growth.h"
#include "profile/present/selection.h"

enum {
    COMMAND_WIDTH = 160
};

char *ht_export_command(const HtExport *export)
{
    return ht_text_fit(export->recording->run.command, COMMAND_WIDTH);
}

static void add_note(GStrvBuilder *notes, char *text)
{
    g_autofree char *printable = ht_text_printable(text);
    g_strv_builder_add(notes, printable);
    g_free(text);
}

char *ht_export_growth_note(const HtExport *export)
{
    return export->cost == HT_COST_GROWTH
               ? ht_possible_growth_note(export->recording, export->costs->growth)
               : NULL;
}

GStrv ht_export_notes(const HtExport *export)
{
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    const HtRun *run = &export->recording->run;

    if (!run->complete)
        add_note(notes, g_strconcat("The recording is incomplete: ", run->problem, NULL));
    if (run->sample_interval)
        add_note(notes, ht_sampling_notice(run));
    if (run->attached)
        add_note(notes, g_strdup("Attached: blocks from before the recording are unknown"));
    char *sharing = ht_run_describe_sharing(run);
    if (sharing)
        add_note(notes, sharing);
    char *times = ht_selection_describe_times(export->recording, export->selection, export->costs);
    if (times)
        add_note(notes, times);
    g_autofree char *filters = ht_selection_describe_filters(export->selection);
    if (filters)
        add_note(notes, g_strconcat("Only ", filters, NULL));
    char *growth = ht_export_growth_note(export);
    if (growth)
        add_note(notes, growth);
    return g_strv_builder_end(notes);
}

char *ht_export_total(const HtExport *export)
{
    HtCost cost = export->cost;
    return g_strdup_printf("%s: %s", ht_costs_title(export->costs, cost),
                           ht_format_cost(cost, export->costs->totals[cost]).text);
}
