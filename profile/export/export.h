/* The export formats, one file each; formats.c lists them. To export, choose a row, get its
 * ht_export_costs(), and call its `write`. */
#pragma once

#include "profile/costs/costs.h"
#include "profile/leaks/suppressions.h"

#include <stdio.h>

typedef struct {
    const HtRecording *recording;
    const HtSelection *selection;
    HtCost cost;          /* the one that the user chose, which is never absent */
    const HtCosts *costs; /* it, and those that the format's row asks for */
    FILE *stream;         /* the caller checks it for write errors */
    /* For a format that is a report: */
    HtSuppressions *suppressions; /* for its verdict; or NULL */
    bool no_source;
} HtExport;

typedef struct {
    const char *name, *summary;
    bool (*write)(const HtExport *export, GError **error);
    HtCostFlags further_costs; /* it also takes those with any of these flags */
    bool binary;
    bool only_peak;   /* the chosen cost must be the peak */
    bool is_report;   /* it takes every cost, gives a verdict and shows source */
    bool lacks_notes; /* it has no place for ht_export_notes() */
} HtExportFormat;

extern const HtExportFormat ht_export_formats[];
extern const size_t ht_export_format_count;

/* The chosen cost, and the others that the format takes. Fails if the chosen one is absent. */
HtCosts *ht_export_costs(const HtExportFormat *format, const HtRecording *recording,
                         const HtSelection *selection, HtCost cost, GCancellable *cancellable,
                         GError **error);

/* Calls a format's `write` with a stream in memory, in place of `export.stream`. */
GBytes *ht_export_to_bytes(bool (*write)(const HtExport *export, GError **error), HtExport export,
                           GError **error);

/* Printable lines for a caption: the command, cut to fit; the chosen cost with its total; and
 * whatever narrows it, or is missing from it. */
char *ht_export_command(const HtExport *export);
char *ht_export_total(const HtExport *export);
GStrv ht_export_notes(const HtExport *export);

/* One of those notes, not yet printable: what a total of growth leaves open. Or NULL. */
char *ht_export_growth_note(const HtExport *export);

bool ht_export_folded(const HtExport *export, GError **error);
bool ht_export_svg(const HtExport *export, GError **error);
bool ht_export_html(const HtExport *export, GError **error);
bool ht_export_pprof(const HtExport *export, GError **error);
bool ht_export_callgrind(const HtExport *export, GError **error);
bool ht_export_massif(const HtExport *export, GError **error);
bool ht_export_dot(const HtExport *export, GError **error);

typedef struct {
    double threshold;        /* the percentage below which stacks are folded */
    unsigned detailed_every; /* snapshots; with 0, only the peak has a tree */
} HtMassifOptions;

bool ht_export_massif_with(const HtExport *export, HtMassifOptions options, GError **error);
