#include "profile/export/export.h"

#include "profile/base/error.h"

#include <stdlib.h>

const HtExportFormat ht_export_formats[] = {
    {"html", "a whole report in one page, for any browser", ht_export_html, .is_report = true},
    {"folded", "one line a stack, for flamegraph.pl, inferno and speedscope", ht_export_folded,
     .lacks_notes = true},
    {"svg", "a flame graph with zoom and search, in one file", ht_export_svg},
    {"pprof", "for go tool pprof, with all the usual costs", ht_export_pprof,
     HT_FLAG_MAIN | HT_FLAG_PPROF, .binary = true},
    {"callgrind", "for KCachegrind and callgrind_annotate, with all the usual costs",
     ht_export_callgrind, HT_FLAG_MAIN},
    {"massif", "live bytes over time, for ms_print and massif-visualizer", ht_export_massif,
     .only_peak = true},
    {"dot", "a pruned call graph, for Graphviz", ht_export_dot},
};

const size_t ht_export_format_count = G_N_ELEMENTS(ht_export_formats);

HtCosts *ht_export_costs(const HtExportFormat *format, const HtRecording *recording,
                         const HtSelection *selection, HtCost cost, GCancellable *cancellable,
                         GError **error)
{
    HtCostSet further = format->is_report ? HT_COSTS_ALL : ht_costs_flagged(format->further_costs);
    g_autoptr(HtCosts) costs =
        ht_costs_query(recording, selection, HT_COST_BIT(cost) | further, cancellable, error);
    return costs && ht_costs_require(costs, cost, error) ? g_steal_pointer(&costs) : NULL;
}

GBytes *ht_export_to_bytes(bool (*write)(const HtExport *export, GError **error), HtExport export,
                           GError **error)
{
    char *data = NULL;
    size_t size = 0;
    export.stream = open_memstream(&data, &size);
    bool written = !export.stream || write(&export, error);
    bool had_room = export.stream && !ferror(export.stream);
    had_room = export.stream && fclose(export.stream) == 0 && had_room;
    if (written && (had_room || ht_fail(error, HT_ERROR_FAILED, "there is not enough memory")))
        return g_bytes_new_with_free_func(data, size, free, data);
    free(data);
    return NULL;
}
