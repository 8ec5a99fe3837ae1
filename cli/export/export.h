/* The export formats, one file each. cli/export.c lists them. */
#pragma once

#include "profile/analysis/costs.h"

#include <stdio.h>

typedef struct {
    const HtRecording *recording;
    const HtSelection *selection;
    HtCost cost;          /* the one that the user chose, which is never absent */
    const HtCosts *costs; /* it, and those that the format's row asks for */
    FILE *stream;         /* the caller checks it for write errors */
} HtExport;

bool ht_export_folded(const HtExport *export, GError **error);
