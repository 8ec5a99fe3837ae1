/* The figures and the wording that the views share. */
#include "cli/commands/report/report.h"

#include "profile/base/units.h"

#include <stdarg.h>

const uint64_t *ht_report_values(const HtReport *report, HtCost cost)
{
    return cost == HT_COST_GROWTH && report->growth ? report->growth->values
                                                    : report->costs->values[cost];
}

uint64_t ht_report_total(const HtReport *report, HtCost cost)
{
    return cost == HT_COST_GROWTH && report->growth ? report->growth->total
                                                    : report->costs->totals[cost];
}

char *ht_report_cost_title(const HtReport *report, HtCost cost)
{
    char *title = g_strdup(ht_costs_title(report->costs, cost));
    *title = g_ascii_toupper(*title);
    return title;
}

void ht_report_paragraph(const HtReport *report, const char *colour, const char *text)
{
    ht_report_indented_paragraph(report, 2, colour, text);
}

void ht_report_indented_paragraph(const HtReport *report, size_t indent, const char *colour,
                                  const char *text)
{
    if (report->markdown) {
        ht_markdown_paragraph(text);
        return;
    }
    g_autofree char *safe = ht_text_printable(text);
    g_auto(GStrv) words = g_strsplit(safe, " ", -1);
    size_t used = 0;
    fputs(colour, stdout);
    for (char **word = words; *word; word++) {
        size_t width = ht_text_width(*word);
        if (used && used + 1 + width >= report->width) {
            putchar('\n');
            used = 0;
        }
        /* At the start of a line, this would be a command to GitHub. */
        bool command = !used && g_str_has_prefix(*word, "::");
        printf("%*s%s%s", used ? 1 : (int)indent, "", command ? "\\x3a" : "", *word + command);
        used += (used ? 1 : indent) + width;
    }
    printf("%s\n", *colour ? report->colours->reset : "");
}
