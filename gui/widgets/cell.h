/* One cell of a table: a name, a figure or a curve. A table has some two hundred rows of them, so a
 * cell is one plain widget, and lays out its text only once it is scrolled into sight. */
#pragma once

#include "gui/widgets/paint.h"
#include "profile/base/units.h"

typedef enum {
    HT_CELL_TEXT,
    HT_CELL_FIGURE,
    HT_CELL_CHANGE, /* a figure with its sign, coloured */
    HT_CELL_CURVE,
    HT_CELL_SPAN, /* a figure, beside a bar between the ends of `curve` */
} HtCellKind;

typedef enum {
    HT_BRANCH_NONE, /* not in a tree */
    HT_BRANCH_LEAF,
    HT_BRANCH_CLOSED,
    HT_BRANCH_OPEN,
} HtCellBranch;

/* Text is borrowed, and may be the program's own: the cell makes it printable. */
typedef struct {
    HtCellKind kind;
    const char *text;
    const char *detail;       /* fainter, after the text; or NULL */
    uint32_t line;            /* after the detail; or 0 */
    const char *caller;       /* in place of the detail, after an arrow; or NULL */
    uint32_t function, frame; /* what the row's menu acts on; or 0 */
    const char *tooltip;
    const char *badge; /* a constant word for the right edge; or NULL */
    bool faint;
    HtInk ink;

    HtCellBranch branch;
    uint32_t depth;

    int64_t number; /* a figure's value; a text cell is sorted by it before its text */
    HtUnit unit;
    bool absent;
    float share; /* the length of the bar behind a figure, from 0 to 1 */

    HtSparkline curve; /* must live until the cell is set again */
} HtCellContent;

#define HT_TYPE_CELL (ht_cell_get_type())
G_DECLARE_FINAL_TYPE(HtCell, ht_cell, HT, CELL, GtkWidget)

/* `content` may be NULL, for an empty cell. */
void ht_cell_set(HtCell *self, const HtCellContent *content);

/* Call when the cell may have come into sight. */
void ht_cell_expose(HtCell *self);

bool ht_cell_has_expander_at(HtCell *self, double x);

/* What such a cell reads, as a new text. */
char *ht_cell_content_text(const HtCellContent *content);
