#include "gui/widgets/picture.h"

#include <cairo-svg.h>

enum {
    MARGIN = 12,
    PNG_SCALE = 2,
};

int ht_picture_draw_widget(GtkWidget *widget, GtkSnapshot *snapshot)
{
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        gtk_widget_snapshot_child(widget, child, snapshot);
    return gtk_widget_get_height(widget);
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

bool ht_picture_save(GtkWidget *widget, HtDrawFunc draw, GFile *file, GError **error)
{
    GtkSnapshot *snapshot = gtk_snapshot_new();
    int width = gtk_widget_get_width(widget) + 2 * MARGIN,
        height = draw(widget, snapshot) + 2 * MARGIN;
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(snapshot);
    g_autofree char *name = g_file_get_basename(file);
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    bool as_svg = g_str_has_suffix(lower_name, ".svg");

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    cairo_surface_t *surface =
        as_svg
            ? cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height)
            : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * PNG_SCALE, height * PNG_SCALE);
    cairo_t *cairo = cairo_create(surface);
    if (!as_svg)
        cairo_scale(cairo, PNG_SCALE, PNG_SCALE);
    GdkRGBA paper = ht_ink(widget, HT_INK_BACKGROUND, 1);
    gdk_cairo_set_source_rgba(cairo, &paper);
    cairo_paint(cairo);
    cairo_translate(cairo, MARGIN, MARGIN);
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
    return g_file_replace_contents(file, (const char *)bytes->data, bytes->len, NULL, false,
                                   G_FILE_CREATE_NONE, NULL, NULL, error);
}
