#include "gui/widgets/cell.h"

#include "profile/base/text.h"
#include "profile/base/units.h"

enum {
    PADDING = 6,
    LEADING = 8,
    INDENT = 12,
    EXPANDER = 16,
    LEAST_TEXT_WIDTH = 160, /* that indentation leaves */
    LEAST_DETAIL_WIDTH = 80,
    SPAN_TEXT_WIDTH = 62,
    LONGEST_TEXT = 400,
    LONGEST_TOOLTIP = 1000,
};

struct _HtCell {
    GtkWidget parent;
    HtCellContent content; /* its strings are the three below */
    char *text, *detail, *tooltip;
    bool undrawn;
};

G_DEFINE_FINAL_TYPE(HtCell, ht_cell, GTK_TYPE_WIDGET)

static char *format_text(const HtCellContent *content)
{
    if (content->kind == HT_CELL_TEXT || content->kind == HT_CELL_CURVE)
        return ht_text_fit(content->text ?: "", LONGEST_TEXT);
    if (content->absent)
        return g_strdup("—");
    if (content->kind == HT_CELL_CHANGE)
        return g_strdup(ht_format_change(content->number, content->unit).text);
    return g_strdup(ht_format_amount(content->number, content->unit).text);
}

static char *format_detail(const HtCellContent *content)
{
    if (content->caller) {
        g_autofree char *caller = ht_text_fit(content->caller, LONGEST_TEXT);
        return g_strconcat("← ", caller, NULL);
    }
    if (!content->detail || !*content->detail)
        return NULL;
    g_autofree char *detail = ht_text_fit(content->detail, LONGEST_TEXT);
    return content->line ? g_strdup_printf("%s:%u", detail, content->line)
                         : g_steal_pointer(&detail);
}

char *ht_cell_content_text(const HtCellContent *content)
{
    g_autofree char *text = format_text(content), *detail = format_detail(content);
    return g_strjoin(" ", text, detail, NULL);
}

static void clear_text(HtCell *self)
{
    g_free(self->text);
    g_free(self->detail);
    g_free(self->tooltip);
}

void ht_cell_set(HtCell *self, const HtCellContent *content)
{
    clear_text(self);
    self->content = content ? *content : (HtCellContent){0};
    self->text = format_text(&self->content);
    self->detail = format_detail(&self->content);
    self->tooltip = g_strdup(self->content.tooltip);
    g_autofree char *label = g_strjoin(" ", self->text, self->detail ?: self->content.badge,
                                       self->detail ? self->content.badge : NULL, NULL);
    ht_set_accessible_label(self, label);
    if (self->content.branch >= HT_BRANCH_CLOSED)
        gtk_accessible_update_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_EXPANDED,
                                    self->content.branch == HT_BRANCH_OPEN, -1);
    else
        gtk_accessible_reset_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_EXPANDED);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void ht_cell_expose(HtCell *self)
{
    if (self->undrawn)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* A tree that is too deep for the column starts again from the left, as a long line of text does.
 */
static int indentation(HtCell *self)
{
    int levels = MAX(4, (gtk_widget_get_width(GTK_WIDGET(self)) - LEAST_TEXT_WIDTH) / INDENT);
    return PADDING + (int)(self->content.depth % levels) * INDENT;
}

bool ht_cell_has_expander_at(HtCell *self, double x)
{
    return self->content.branch >= HT_BRANCH_CLOSED && x < indentation(self) + EXPANDER + 2;
}

static bool is_in_sight(GtkWidget *widget)
{
    GtkWidget *window = gtk_widget_get_ancestor(widget, GTK_TYPE_SCROLLED_WINDOW);
    graphene_rect_t bounds;
    return !window || !gtk_widget_get_ancestor(widget, GTK_TYPE_COLUMN_VIEW) ||
           !gtk_widget_compute_bounds(widget, window, &bounds) ||
           (bounds.origin.y + bounds.size.height > 0 &&
            bounds.origin.y < gtk_widget_get_height(window));
}

static void paint_expander(GtkSnapshot *snapshot, float x, float y, bool open, GdkRGBA colour)
{
    cairo_t *cairo = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(x - 6, y - 6, 12, 12));
    cairo_translate(cairo, x, y);
    cairo_rotate(cairo, open ? G_PI / 2 : 0);
    cairo_move_to(cairo, -2, -4);
    cairo_line_to(cairo, 2, 0);
    cairo_line_to(cairo, -2, 4);
    cairo_set_line_width(cairo, 1.6);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    gdk_cairo_set_source_rgba(cairo, &colour);
    cairo_stroke(cairo);
    cairo_destroy(cairo);
}

/* A phrase tells most at its start, and a name at its two ends. A short method, such as run, says
 * little without the start of its class. */
static void limit_width(PangoLayout *layout, int width)
{
    bool is_phrase = strchr(pango_layout_get_text(layout), ' ') != NULL;
    ht_layout_drop_scopes(layout, width, 1);
    g_autofree char *with_class = g_strdup(pango_layout_get_text(layout));
    ht_layout_drop_scopes(layout, width, 0);
    if (!is_phrase && ht_layout_width(layout) < width / 2)
        pango_layout_set_text(layout, with_class, -1);
    pango_layout_set_ellipsize(layout, is_phrase ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_width(layout, MAX(width, 1) * PANGO_SCALE);
}

/* Returns the width that it took. */
static int paint_badge(GtkWidget *widget, GtkSnapshot *snapshot, const char *text, int right,
                       double middle)
{
    g_autoptr(PangoLayout) layout = ht_small_layout(widget, text);
    int width = ht_layout_width(layout) + 2 * PADDING;
    ht_paint_round_box(snapshot, GRAPHENE_RECT_INIT(right - width, round(middle) - 8, width, 16), 8,
                       ht_ink(widget, HT_INK_TEXT, 0.1f));
    ht_paint_layout(snapshot, layout, right - PADDING, middle, 1,
                    ht_ink(widget, HT_INK_TEXT, 0.75f));
    return width + PADDING;
}

static void paint_text(HtCell *self, GtkSnapshot *snapshot, int width, double middle)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const HtCellContent *content = &self->content;
    int x = content->branch ? indentation(self) + EXPANDER : PADDING;
    if (content->branch >= HT_BRANCH_CLOSED)
        paint_expander(snapshot, x - EXPANDER / 2.f - 2, middle, content->branch == HT_BRANCH_OPEN,
                       ht_ink(widget, HT_INK_TEXT, 0.7f));
    int room = width - PADDING - x;
    if (content->badge)
        room -= paint_badge(widget, snapshot, content->badge, width - PADDING, middle);
    g_autoptr(PangoLayout) detail = self->detail ? ht_small_layout(widget, self->detail) : NULL;
    g_autoptr(PangoLayout) text = gtk_widget_create_pango_layout(widget, self->text);
    if (detail && content->line) /* which tells more than a namespace */
        ht_layout_drop_scopes(text, room - LEADING - ht_layout_width(detail), 1);
    limit_width(text, room);
    ht_paint_layout(snapshot, text, x, middle, 0,
                    ht_ink(widget, content->ink, content->faint ? 0.55f : 1));
    int used = ht_layout_width(text) + LEADING;
    if (!detail || room - used < MIN(ht_layout_width(detail), LEAST_DETAIL_WIDTH))
        return;
    limit_width(detail, room - used);
    ht_paint_layout(snapshot, detail, x + used, middle + 1, 0, ht_ink(widget, HT_INK_TEXT, 0.55f));
}

static void paint_figure(HtCell *self, GtkSnapshot *snapshot, int width, int height)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const HtCellContent *content = &self->content;
    HtInk ink = content->kind == HT_CELL_FIGURE || !content->number ? HT_INK_TEXT
                : content->number > 0                               ? HT_INK_BAD
                                                                    : HT_INK_GOOD;
    double bar = round(MIN(content->share, 1) * (width - 4));
    ht_paint_box(snapshot, width - 2 - bar, 3, bar, height - 6,
                 ht_ink(widget, HT_INK_ACCENT, 0.2f));
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, self->text);
    if (ht_layout_width(layout) > width - PADDING) {
        g_object_unref(layout);
        layout = ht_small_layout(widget, self->text);
    }
    /* A figure that is cut would read as another. */
    if (ht_layout_width(layout) > width - PADDING && content->unit == HT_UNIT_COUNT) {
        const char *sign = content->number < 0 ? "-" : content->kind == HT_CELL_CHANGE ? "+" : "";
        g_autofree char *brief = g_strconcat(sign, ht_brief_count(ABS(content->number)).text, NULL);
        pango_layout_set_text(layout, brief, -1);
    }
    if (ht_layout_width(layout) > width - PADDING)
        pango_layout_set_text(layout, "…", -1);
    ht_paint_layout(snapshot, layout, width - PADDING, height / 2., 1,
                    ht_ink(widget, ink, content->number && !content->faint ? 1 : 0.45f));
}

static void paint_span(HtCell *self, GtkSnapshot *snapshot, int width, int height)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const HtSparkline *span = &self->content.curve;
    double room = width - PADDING - SPAN_TEXT_WIDTH, top = floor(height / 2.) - 4;
    ht_paint_box(snapshot, PADDING, top, room, 8, ht_ink(widget, HT_INK_TEXT, 0.07f));
    ht_paint_box(snapshot, PADDING + floor(span->from * (room - 2)), top,
                 MAX(2, round((span->to - span->from) * room)), 8,
                 ht_ink(widget, HT_INK_ACCENT, 1));
    ht_paint_small_text(snapshot, widget, self->text, width - PADDING, height / 2., 1,
                        ht_ink(widget, HT_INK_TEXT, 1));
}

static void snapshot_cell(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HtCell *self = HT_CELL(widget);
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    self->undrawn = !is_in_sight(widget);
    if (self->undrawn || !self->text)
        return;
    if (self->content.kind == HT_CELL_TEXT)
        paint_text(self, snapshot, width, height / 2.);
    else if (self->content.kind == HT_CELL_CURVE)
        ht_paint_sparkline(snapshot,
                           GRAPHENE_RECT_INIT(PADDING, 3, width - 2 * PADDING, height - 6),
                           &self->content.curve, ht_ink(widget, HT_INK_ACCENT, 1));
    else if (self->content.kind == HT_CELL_SPAN)
        paint_span(self, snapshot, width, height);
    else
        paint_figure(self, snapshot, width, height);
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip)
{
    HtCell *self = HT_CELL(widget);
    if (!self->tooltip)
        return false;
    g_autofree char *text = ht_text_fit(self->tooltip, LONGEST_TOOLTIP);
    g_autofree char *whole = g_strjoin("\n", text, self->detail, NULL);
    gtk_tooltip_set_text(tooltip, whole);
    return true;
}

static void finalize(GObject *object)
{
    clear_text(HT_CELL(object));
    G_OBJECT_CLASS(ht_cell_parent_class)->finalize(object);
}

static void ht_cell_class_init(HtCellClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot_cell;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "htcell");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_LABEL);
}

static void ht_cell_init(HtCell *self)
{
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), true);
}
