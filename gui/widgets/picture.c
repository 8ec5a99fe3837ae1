#include "gui/widgets/picture.h"

#include "profile/base/text.h"

#include <cairo-svg.h>

enum {
    MARGIN = 12,
    LINE_HEIGHT = 20,
    HEAD_HEIGHT = 2 * LINE_HEIGHT + 6,
    PNG_SCALE = 2,
};

/* cairo would write text as outlines, which nobody can search or copy. */
typedef struct {
    HtTextSink sink;
    GString *elements;
} SvgText;

/* Whole numbers, as the locale may have a decimal comma. */
static void add_svg_text(HtTextSink *sink, PangoLayout *layout, graphene_point_t corner,
                         GdkRGBA colour)
{
    const PangoLayoutLine *line = pango_layout_get_line_readonly(layout, 0);
    if (!line->runs)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GSList *link = line->runs; link; link = link->next) {
        const PangoItem *item = ((PangoGlyphItem *)link->data)->item;
        if (item->analysis.flags & PANGO_ANALYSIS_FLAG_IS_ELLIPSIS)
            g_string_append(text, "…");
        else
            g_string_append_len(text, pango_layout_get_text(layout) + item->offset, item->length);
    }
    g_autoptr(PangoFontDescription) font = pango_font_describe_with_absolute_size(
        ((PangoGlyphItem *)line->runs->data)->item->analysis.font);
    PangoRectangle extents;
    pango_layout_get_pixel_extents(layout, NULL, &extents);
    g_autofree char *element = g_markup_printf_escaped(
        "<text x=\"%d\" y=\"%d\" textLength=\"%d\" font-family=\"%s, sans-serif\" font-size=\"%d\" "
        "font-weight=\"%d\" fill=\"%s\" fill-opacity=\"%de-2\">%s</text>\n",
        MARGIN + (int)corner.x + extents.x,
        MARGIN + HEAD_HEIGHT + (int)corner.y + PANGO_PIXELS(pango_layout_get_baseline(layout)),
        extents.width, pango_font_description_get_family(font),
        pango_font_description_get_size(font) / PANGO_SCALE,
        (int)pango_font_description_get_weight(font), ht_colour_name(colour).text,
        (int)(colour.alpha * 100), text->str);
    g_string_append(((SvgText *)sink)->elements, element);
}

static void draw_head(const HtPicture *picture, GtkSnapshot *snapshot, int width)
{
    g_autoptr(PangoLayout) title = gtk_widget_create_pango_layout(picture->widget, picture->title);
    g_autoptr(PangoAttrList) bold = pango_attr_list_new();
    pango_attr_list_insert(bold, pango_attr_weight_new(PANGO_WEIGHT_BOLD));
    pango_layout_set_attributes(title, bold);
    g_autoptr(PangoLayout) subtitle = ht_small_layout(picture->widget, picture->subtitle);
    PangoLayout *lines[] = {title, subtitle};
    for (int i = 0; i < (int)G_N_ELEMENTS(lines); i++) {
        pango_layout_set_ellipsize(lines[i], PANGO_ELLIPSIZE_END);
        pango_layout_set_width(lines[i], width * PANGO_SCALE);
        ht_paint_layout(snapshot, lines[i], 0, (i + 0.5) * LINE_HEIGHT - HEAD_HEIGHT, 0,
                        ht_ink(picture->widget, HT_INK_TEXT, i ? 0.7f : 1));
    }
}

/* Returns where they end. */
static int draw_keys(const HtPicture *picture, GtkSnapshot *snapshot, int width, int top)
{
    int x = 0, y = top + LINE_HEIGHT;
    for (const HtColourKey *key = picture->keys; key < picture->keys + picture->key_count; key++) {
        g_autofree char *name = ht_text_fit(key->name, 60);
        g_autoptr(PangoLayout) layout = ht_small_layout(picture->widget, name);
        int span = ht_layout_width(layout) + HT_KEY_SIZE + 5;
        if (x && x + span > width) {
            x = 0;
            y += LINE_HEIGHT;
        }
        ht_paint_key(snapshot, picture->widget, key, x + HT_KEY_SIZE / 2., y);
        ht_paint_layout(snapshot, layout, x + HT_KEY_SIZE + 5, y, 0,
                        ht_ink(picture->widget, HT_INK_TEXT, 1));
        x += span + LINE_HEIGHT;
    }
    return y + HT_KEY_SIZE;
}

static void finish_svg(GByteArray *bytes, const GString *elements, const char *title)
{
    const char *start = (const char *)bytes->data;
    const char *end = g_strrstr_len(start, bytes->len, "</svg>");
    g_autofree char *escaped = g_markup_escape_text(title, -1);
    g_autofree char *rest =
        g_strconcat(elements->str, "<title>", escaped, "</title>\n</svg>\n", NULL);
    g_byte_array_set_size(bytes, end - start);
    g_byte_array_append(bytes, (const uint8_t *)rest, strlen(rest));
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

bool ht_picture_save(const HtPicture *picture, GFile *file, GError **error)
{
    g_autofree char *name = g_file_get_basename(file);
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    bool as_svg = g_str_has_suffix(lower_name, ".svg");
    g_autoptr(GString) elements = g_string_new(NULL);
    SvgText text = {{add_svg_text}, elements};
    GtkSnapshot *snapshot = gtk_snapshot_new();
    if (as_svg)
        ht_paint_divert_text(snapshot, &text.sink);
    GtkWidget *widget = picture->widget;
    int width = gtk_widget_get_width(widget);
    draw_head(picture, snapshot, width);
    int height = draw_keys(picture, snapshot, width, picture->draw(widget, snapshot));
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(snapshot);
    width += 2 * MARGIN;
    height += 2 * MARGIN + HEAD_HEIGHT;

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    cairo_surface_t *surface =
        as_svg
            ? cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height)
            : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * PNG_SCALE, height * PNG_SCALE);
    cairo_t *cairo = cairo_create(surface);
    if (!as_svg)
        cairo_scale(cairo, PNG_SCALE, PNG_SCALE);
    GdkRGBA background = ht_ink(widget, HT_INK_BACKGROUND, 1);
    gdk_cairo_set_source_rgba(cairo, &background);
    cairo_paint(cairo);
    cairo_translate(cairo, MARGIN, MARGIN + HEAD_HEIGHT);
    if (drawing)
        gsk_render_node_draw(drawing, cairo);
    cairo_destroy(cairo);
    cairo_status_t status = as_svg
                                ? cairo_surface_status(surface)
                                : cairo_surface_write_to_png_stream(surface, append_bytes, bytes);
    cairo_surface_finish(surface);
    cairo_surface_destroy(surface);
    if (status != CAIRO_STATUS_SUCCESS) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, cairo_status_to_string(status));
        return false;
    }
    if (as_svg)
        finish_svg(bytes, elements, picture->title);
    return g_file_replace_contents(file, (const char *)bytes->data, bytes->len, NULL, false,
                                   G_FILE_CREATE_NONE, NULL, NULL, error);
}
