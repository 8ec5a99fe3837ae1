/* Preloaded into the viewer by the tests. For each line on standard input it prints one line of
 * JSON: the widgets in sight, with their text and bounds, and how long the main loop has stalled.
 * Input comes through the X server, as a user's does. */
#include <dlfcn.h>
#include <glib-unix.h>
#include <gtk/gtk.h>
#include <json-glib/json-glib.h>
#include <stdbool.h>

static int64_t woke_at, longest_stall, settled_at;

static char *accessible_text(GtkWidget *widget, GtkAccessibleProperty property)
{
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    return gtk_test_accessible_has_property(accessible, property)
               ? gtk_test_accessible_check_property(accessible, property, "\1")
               : NULL;
}

static char *marked_line(GtkTextBuffer *buffer)
{
    GtkTextIter start, end;
    gtk_text_buffer_get_iter_at_mark(buffer, &start, gtk_text_buffer_get_insert(buffer));
    end = start;
    gtk_text_iter_forward_to_line_end(&end);
    return gtk_text_iter_get_text(&start, &end);
}

static char *text_of(GtkWidget *widget)
{
    if (GTK_IS_LABEL(widget))
        return g_strdup(gtk_label_get_text(GTK_LABEL(widget)));
    if (GTK_IS_TEXT_VIEW(widget))
        return marked_line(gtk_text_view_get_buffer(GTK_TEXT_VIEW(widget)));
    return accessible_text(widget, GTK_ACCESSIBLE_PROPERTY_LABEL);
}

static void add_place(JsonObject *entry, GtkWidget *widget)
{
    GtkNative *native = gtk_widget_get_native(widget);
    graphene_rect_t bounds = {0};
    double x, y;
    gtk_native_get_surface_transform(native, &x, &y);
    if (!gtk_widget_compute_bounds(widget, GTK_WIDGET(native), &bounds))
        return;
    for (GdkSurface *surface = gtk_native_get_surface(native); GDK_IS_POPUP(surface);
         surface = gdk_popup_get_parent(GDK_POPUP(surface))) {
        x += gdk_popup_get_position_x(GDK_POPUP(surface));
        y += gdk_popup_get_position_y(GDK_POPUP(surface));
    }
    json_object_set_int_member(entry, "x", (int)(bounds.origin.x + x));
    json_object_set_int_member(entry, "y", (int)(bounds.origin.y + y));
    json_object_set_int_member(entry, "width", (int)bounds.size.width);
    json_object_set_int_member(entry, "height", (int)bounds.size.height);
}

static JsonObject *describe(GtkWidget *widget)
{
    JsonObject *entry = json_object_new();
    g_autofree char *text = text_of(widget);
    g_autofree char *description = accessible_text(widget, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION);
    json_object_set_int_member(entry, "address", (intptr_t)widget);
    json_object_set_string_member(entry, "type", G_OBJECT_TYPE_NAME(widget));
    json_object_set_string_member(entry, "id",
                                  gtk_buildable_get_buildable_id(GTK_BUILDABLE(widget)));
    json_object_set_string_member(entry, "text", text);
    if (GTK_IS_EDITABLE(widget))
        json_object_set_string_member(entry, "typed", gtk_editable_get_text(GTK_EDITABLE(widget)));
    json_object_set_string_member(entry, "description", description);
    if (GTK_IS_IMAGE(widget))
        json_object_set_string_member(entry, "description",
                                      gtk_image_get_icon_name(GTK_IMAGE(widget)));
    add_place(entry, widget);
    JsonArray *children = json_array_new();
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child)) {
        if (gtk_widget_get_mapped(child))
            json_array_add_object_element(children, describe(child));
    }
    json_object_set_array_member(entry, "children", children);
    return entry;
}

/* GTK's file chooser looks files up in the background, and in GTK 4.8 its path bar raises a
 * critical if the folder changes or the dialog closes meanwhile. So look-ups are counted as work.
 */
static unsigned pending_lookups;

typedef struct {
    GAsyncReadyCallback callback;
    void *data;
} Lookup;

static void end_lookup(GObject *file, GAsyncResult *result, void *data)
{
    g_autofree Lookup *lookup = data;
    if (lookup->callback)
        lookup->callback(file, result, lookup->data);
    pending_lookups--;
}

void g_file_query_info_async(GFile *file, const char *attributes, GFileQueryInfoFlags flags,
                             int io_priority, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
    typeof(g_file_query_info_async) *real = dlsym(RTLD_NEXT, "g_file_query_info_async");
    pending_lookups++;
    real(file, attributes, flags, io_priority, cancellable, end_lookup,
         g_memdup2(&(Lookup){callback, user_data}, sizeof(Lookup)));
}

/* On request, the accent is as GNOME 48 gives it in the dark style: outside the range of sRGB. */
gboolean gtk_style_context_lookup_color(GtkStyleContext *context, const char *color_name,
                                        GdkRGBA *color)
{
    gboolean (*real)(GtkStyleContext *, const char *, GdkRGBA *) =
        dlsym(RTLD_NEXT, "gtk_style_context_lookup_color");
    gboolean found = real(context, color_name, color);
    if (getenv("PROBE_WIDE_ACCENT") && g_str_equal(color_name, "accent_color"))
        *color = (GdkRGBA){0.5f, 0.81f, 1.16f, 1};
    return found;
}

/* Return holds the default button down for a quarter of a second before that acts. */
static bool is_pressing_default(GtkWindow *window)
{
    GtkWidget *button = gtk_window_get_default_widget(window);
    return button && gtk_widget_has_css_class(button, "keyboard-activating");
}

static bool is_busy(void)
{
    GListModel *windows = gtk_is_initialized() ? gtk_window_get_toplevels() : NULL;
    bool busy = pending_lookups || !windows || !g_list_model_get_n_items(windows);
    for (unsigned i = 0; !busy && i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkAccessible) window = g_list_model_get_item(windows, i);
        if (gtk_test_accessible_has_state(window, GTK_ACCESSIBLE_STATE_BUSY)) {
            g_autofree char *other =
                gtk_test_accessible_check_state(window, GTK_ACCESSIBLE_STATE_BUSY, false);
            busy = other != NULL;
        }
        busy = busy || is_pressing_default(GTK_WINDOW(window));
    }
    return busy;
}

/* The viewer has settled at the first sleep after its work, when the last frame is drawn. */
static int timed_poll(GPollFD *descriptors, unsigned count, int timeout)
{
    static bool was_busy = true;
    int64_t now = g_get_monotonic_time();
    if (woke_at)
        longest_stall = MAX(longest_stall, now - woke_at);
    bool busy = is_busy();
    if (was_busy && !busy && timeout != 0)
        settled_at = now;
    was_busy = busy || (was_busy && timeout == 0);
    int ready = g_poll(descriptors, count, timeout);
    woke_at = g_get_monotonic_time();
    return ready;
}

/* After a popover has closed, GTK 4.8 makes up a motion for it at a later frame. Until the next
 * real motion it then gives clicks to that popover, which drops them. */
static bool pointer_is_lost;
static unsigned clicks;

static gboolean watch_pointer(GSignalInvocationHint *hint, unsigned count, const GValue *values,
                              void *data)
{
    GdkEventType type = gdk_event_get_event_type(g_value_peek_pointer(&values[1]));
    clicks += type == GDK_BUTTON_RELEASE;
    if (type == GDK_MOTION_NOTIFY)
        pointer_is_lost = !gdk_surface_get_mapped(g_value_get_object(&values[0]));
    return true;
}

static void print_state(bool with_widgets)
{
    JsonArray *shown = json_array_new();
    GListModel *windows = gtk_window_get_toplevels();
    for (unsigned i = 0; with_widgets && i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWidget) window = g_list_model_get_item(windows, i);
        if (gtk_widget_get_mapped(window))
            json_array_add_object_element(shown, describe(window));
    }
    JsonObject *state = json_object_new();
    json_object_set_array_member(state, "children", shown);
    json_object_set_boolean_member(state, "busy", is_busy());
    json_object_set_boolean_member(state, "pointer_is_lost", pointer_is_lost);
    json_object_set_int_member(state, "clicks", clicks);
    json_object_set_double_member(state, "settled_at", (double)settled_at / G_USEC_PER_SEC);
    json_object_set_double_member(state, "longest_stall", (double)longest_stall / G_USEC_PER_SEC);
    g_autoptr(JsonNode) root = json_node_new(JSON_NODE_OBJECT);
    json_node_take_object(root, state);
    g_autofree char *text = json_to_string(root, false);
    puts(text);
    fflush(stdout);
    woke_at = longest_stall = 0;
}

/* Asks each window for a frame, once for each request. Returns whether all have had theirs. */
static bool has_fresh_frames(unsigned request)
{
    bool fresh = true;
    GListModel *windows = gtk_window_get_toplevels();
    for (unsigned i = 0; i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWidget) window = g_list_model_get_item(windows, i);
        if (!gtk_widget_get_mapped(window))
            continue;
        GdkFrameClock *clock = gtk_widget_get_frame_clock(window);
        void *frame = GSIZE_TO_POINTER(gdk_frame_clock_get_frame_counter(clock));
        if (g_object_get_data(G_OBJECT(clock), "probe-request") != GUINT_TO_POINTER(request)) {
            g_object_set_data(G_OBJECT(clock), "probe-request", GUINT_TO_POINTER(request));
            g_object_set_data(G_OBJECT(clock), "probe-frame", frame);
            gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
        }
        fresh &= g_object_get_data(G_OBJECT(clock), "probe-frame") != frame;
    }
    return fresh;
}

/* A widget has its new text at once, but its new place only after the next frame. */
static gboolean print_after_frame(void *request)
{
    if (!has_fresh_frames(GPOINTER_TO_UINT(request)))
        return G_SOURCE_CONTINUE;
    print_state(true);
    return G_SOURCE_REMOVE;
}

static gboolean answer(int descriptor, GIOCondition condition, void *data)
{
    static unsigned count;
    char request[64];
    if (read(descriptor, request, sizeof request) <= 0)
        return G_SOURCE_REMOVE;
    if (!count++) {
        g_type_class_ref(GDK_TYPE_SURFACE);
        g_signal_add_emission_hook(g_signal_lookup("event", GDK_TYPE_SURFACE), 0, watch_pointer,
                                   NULL, NULL);
    }
    if (request[0] == 'w')
        g_timeout_add_full(G_PRIORITY_LOW + 1, 2, print_after_frame, GUINT_TO_POINTER(count), NULL);
    else
        print_state(false);
    return G_SOURCE_CONTINUE;
}

/* GTK 4.8's path bar draws its buttons before it has placed them, if its look-ups outlast the
 * dialog's first frame. No input can avoid that, so this one warning is not fatal. */
static bool is_path_bar_warning(const char *message)
{
    void *button;
    GType path_bar = g_type_from_name("GtkPathBar");
    return path_bar && g_str_has_suffix(message, "without a current allocation") &&
           sscanf(message, "Trying to snapshot %*s %p", &button) == 1 &&
           gtk_widget_get_ancestor(button, path_bar);
}

/* GTK 4.18 checks how labels are measured. Those in its own file chooser are not ours to mend. */
static bool is_chooser_label_warning(const char *message)
{
    void *label;
    GType chooser = g_type_from_name("GtkFileChooserDialog");
    return chooser && sscanf(message, "Trying to measure GtkLabel %p", &label) == 1 &&
           gtk_widget_get_ancestor(label, chooser);
}

static GLogWriterOutput write_log(GLogLevelFlags level, const GLogField *fields, size_t count,
                                  void *data)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_equal(fields[i].key, "MESSAGE") &&
            (is_path_bar_warning(fields[i].value) || is_chooser_label_warning(fields[i].value)))
            return G_LOG_WRITER_HANDLED;
    }
    return g_log_writer_default(level, fields, count, data);
}

__attribute__((constructor)) static void start(void)
{
    unsetenv("LD_PRELOAD");
    g_log_set_writer_func(write_log, NULL, NULL);
    g_main_context_set_poll_func(NULL, timed_poll);
    g_unix_fd_add_full(G_PRIORITY_LOW + 1, STDIN_FILENO, G_IO_IN | G_IO_HUP, answer, NULL, NULL);
}
