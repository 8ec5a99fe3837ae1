#include "gui/widgets/paint.h"

static GdkRGBA from_hex(uint32_t rgb, float alpha)
{
    return (GdkRGBA){(rgb >> 16) / 255.f, (rgb >> 8 & 0xff) / 255.f, (rgb & 0xff) / 255.f, alpha};
}

static bool is_dark(void)
{
    return adw_style_manager_get_dark(adw_style_manager_get_default());
}

GdkRGBA ht_palette_colour(unsigned index)
{
    /* GNOME's blue, orange, green, purple, yellow, red, brown; a teal; and grey. */
    static const uint32_t palettes[2][HT_PALETTE_SIZE + 1] = {
        {0x62a0ea, 0xffa348, 0x57d389, 0xc77dd1, 0xf6d32d, 0xf66151, 0xb5835a, 0x4cc4cf, 0xc0bfbc},
        {0x3d84dc, 0xdf7b26, 0x2eab6e, 0xa556b8, 0xc9a318, 0xd9483f, 0x986a44, 0x2a9fab, 0x77767b},
    };
    return from_hex(palettes[is_dark()][MIN(index, HT_PALETTE_SIZE)], 1);
}

GdkRGBA ht_match_colour(void)
{
    return from_hex(is_dark() ? 0xc4208f : 0xff7ad9, 1);
}

GdkRGBA ht_ink(GtkWidget *widget, HtInk ink, float alpha)
{
    static const char *const names[] = {"view_fg_color", "view_bg_color", "accent_color",
                                        "error_color",   "success_color", "warning_color"};
    GdkRGBA colour = {0, 0, 0, 1};
    gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), names[ink], &colour);
    /* Since GNOME 47 the accent is worked out in Oklab, and may lie outside sRGB. */
    return (GdkRGBA){CLAMP(colour.red, 0, 1), CLAMP(colour.green, 0, 1), CLAMP(colour.blue, 0, 1),
                     colour.alpha * alpha};
}

GdkRGBA ht_colour_mix(GdkRGBA a, GdkRGBA b, float share)
{
    return (GdkRGBA){a.red + (b.red - a.red) * share, a.green + (b.green - a.green) * share,
                     a.blue + (b.blue - a.blue) * share, a.alpha + (b.alpha - a.alpha) * share};
}

HtFigure ht_colour_name(GdkRGBA colour)
{
    HtFigure name;
    g_snprintf(name.text, sizeof name.text, "#%02x%02x%02x", (int)(colour.red * 255),
               (int)(colour.green * 255), (int)(colour.blue * 255));
    return name;
}

const char *ht_without_outer_scopes(const char *name, size_t letters)
{
    const char *end = name + strlen(name);
    for (const char *next; (size_t)(end - name) > letters && (next = strstr(name, "::"));)
        name = next + 2;
    return name;
}

HtFigure ht_brief_count(uint64_t count)
{
    HtFigure figure = ht_format_size(count);
    figure.text[strlen(figure.text) - (count < 1000 ? strlen(" B") : strlen("B"))] = '\0';
    return figure;
}

PangoLayout *ht_small_layout(GtkWidget *widget, const char *text)
{
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, text);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_scale_new(PANGO_SCALE_SMALL));
    pango_attr_list_insert(attributes, pango_attr_font_features_new("tnum"));
    pango_layout_set_attributes(layout, attributes);
    return layout;
}

int ht_layout_width(PangoLayout *layout)
{
    int width;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

#define DROPPED_SCOPES "…::"

/* Takes the outermost scope of the name that has most. Returns false if none has more than `kept`.
 */
static bool drop_scope(GString *text, unsigned kept)
{
    const char *chosen = NULL;
    for (const char *word = text->str, *end; *word; word = end + strspn(end, " (")) {
        end = word + strcspn(word, " (");
        unsigned count = 0;
        for (const char *at = word; (at = strstr(at, "::")) && at < end; at += strlen("::"))
            count += at != word + strlen("…") || !g_str_has_prefix(word, DROPPED_SCOPES);
        if (count > kept) {
            kept = count;
            chosen = word;
        }
    }
    if (!chosen)
        return false;
    size_t dropped = g_str_has_prefix(chosen, DROPPED_SCOPES) ? strlen(DROPPED_SCOPES) : 0;
    ptrdiff_t start = chosen - text->str;
    g_string_insert(g_string_erase(text, start, strstr(chosen + dropped, "::") - chosen), start,
                    "…");
    return true;
}

void ht_layout_drop_scopes(PangoLayout *layout, int width, unsigned kept)
{
    g_autoptr(GString) text = g_string_new(pango_layout_get_text(layout));
    g_string_replace(text, "(anonymous namespace)::", DROPPED_SCOPES, 0);
    while (ht_layout_width(layout) > width && drop_scope(text, kept))
        pango_layout_set_text(layout, text->str, -1);
}

static G_DEFINE_QUARK(ht_text_sink, text_sink)

void ht_paint_divert_text(GtkSnapshot *snapshot, HtTextSink *sink)
{
    g_object_set_qdata(G_OBJECT(snapshot), text_sink_quark(), sink);
}

void ht_paint_layout(GtkSnapshot *snapshot, PangoLayout *layout, double x, double y, double x_align,
                     GdkRGBA colour)
{
    PangoRectangle extents;
    pango_layout_get_pixel_extents(layout, NULL, &extents);
    graphene_point_t corner = {round(x - extents.x - x_align * extents.width),
                               round(y - extents.height / 2.)};
    HtTextSink *sink = g_object_get_qdata(G_OBJECT(snapshot), text_sink_quark());
    if (sink) {
        sink->take(sink, layout, corner, colour);
        return;
    }
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &corner);
    gtk_snapshot_append_layout(snapshot, layout, &colour);
    gtk_snapshot_restore(snapshot);
}

void ht_paint_small_text(GtkSnapshot *snapshot, GtkWidget *widget, const char *text, double x,
                         double y, double x_align, GdkRGBA colour)
{
    g_autoptr(PangoLayout) layout = ht_small_layout(widget, text);
    ht_paint_layout(snapshot, layout, x, y, x_align, colour);
}

void ht_paint_box(GtkSnapshot *snapshot, double x, double y, double width, double height,
                  GdkRGBA colour)
{
    if (width > 0 && height > 0)
        gtk_snapshot_append_color(snapshot, &colour, &GRAPHENE_RECT_INIT(x, y, width, height));
}

void ht_paint_round_box(GtkSnapshot *snapshot, graphene_rect_t box, float radius, GdkRGBA colour)
{
    GskRoundedRect outline;
    gtk_snapshot_push_rounded_clip(
        snapshot,
        gsk_rounded_rect_normalize(gsk_rounded_rect_init_from_rect(&outline, &box, radius)));
    gtk_snapshot_append_color(snapshot, &colour, &box);
    gtk_snapshot_pop(snapshot);
}

void ht_paint_outline(GtkSnapshot *snapshot, graphene_rect_t box, float radius, float width,
                      GdkRGBA colour)
{
    GskRoundedRect outline;
    gtk_snapshot_append_border(snapshot, gsk_rounded_rect_init_from_rect(&outline, &box, radius),
                               (float[]){width, width, width, width},
                               (GdkRGBA[]){colour, colour, colour, colour});
}

void ht_paint_key(GtkSnapshot *snapshot, GtkWidget *widget, const HtColourKey *key, double x,
                  double y)
{
    graphene_rect_t box =
        GRAPHENE_RECT_INIT(x - HT_KEY_SIZE / 2., y - HT_KEY_SIZE / 2., HT_KEY_SIZE, HT_KEY_SIZE);
    if (key->shape == HT_KEY_LINE || key->shape == HT_KEY_DASHES) {
        double length = HT_KEY_SIZE / 2. - (key->shape == HT_KEY_DASHES);
        ht_paint_box(snapshot, box.origin.x, y - 1, length, 2, key->colour);
        ht_paint_box(snapshot, box.origin.x + HT_KEY_SIZE - length, y - 1, length, 2, key->colour);
    } else if (key->shape == HT_KEY_RING) {
        ht_paint_round_box(snapshot, *graphene_rect_inset(&box, 1, 1), HT_KEY_SIZE, key->colour);
        ht_paint_round_box(snapshot, *graphene_rect_inset(&box, 1.5f, 1.5f), HT_KEY_SIZE,
                           ht_ink(widget, HT_INK_BACKGROUND, 1));
    } else {
        ht_paint_round_box(snapshot, box, HT_KEY_SIZE, key->colour);
    }
}

/* One point a pixel at most, each the highest of the levels that it stands for. */
static void trace_sparkline(cairo_t *cairo, graphene_rect_t box, const HtSparkline *curve)
{
    uint64_t highest = 1;
    for (uint32_t i = 0; i < curve->count; i++)
        highest = MAX(highest, curve->levels[i]);
    uint32_t points = CLAMP((uint32_t)box.size.width, 2, curve->count);
    for (uint32_t point = 0, next = 0; point < points; point++) {
        uint64_t level = 0;
        for (; next < (point + 1ul) * curve->count / points; next++)
            level = MAX(level, curve->levels[next]);
        cairo_line_to(cairo, box.origin.x + box.size.width * point / (points - 1),
                      box.origin.y + 0.75 +
                          (box.size.height - 1.5) * (1 - (double)level / highest));
    }
}

void ht_paint_sparkline(GtkSnapshot *snapshot, graphene_rect_t box, const HtSparkline *curve,
                        GdkRGBA colour)
{
    if (curve->count < 2 || box.size.width < 2)
        return;
    GdkRGBA faint = colour;
    faint.alpha *= 0.22f;
    if (curve->from > 0 || curve->to < 1)
        ht_paint_box(snapshot, box.origin.x + curve->from * (box.size.width - 1), box.origin.y,
                     MAX(1, (curve->to - curve->from) * box.size.width), box.size.height,
                     curve->from < curve->to ? faint : colour);
    cairo_t *cairo = gtk_snapshot_append_cairo(snapshot, &box);
    trace_sparkline(cairo, box, curve);
    gdk_cairo_set_source_rgba(cairo, &colour);
    cairo_set_line_width(cairo, 1.25);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke_preserve(cairo);
    cairo_line_to(cairo, box.origin.x + box.size.width, box.origin.y + box.size.height);
    cairo_line_to(cairo, box.origin.x, box.origin.y + box.size.height);
    gdk_cairo_set_source_rgba(cairo, &faint);
    cairo_fill(cairo);
    cairo_destroy(cairo);
}
