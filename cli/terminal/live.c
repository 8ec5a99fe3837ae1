#include "cli/terminal/live.h"

#include "cli/terminal/panel.h"
#include "cli/terminal/sparkline.h"
#include "cli/terminal/terminal.h"
#include "profile/analysis/growth.h"
#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/units.h"
#include "profile/open/open.h"
#include "profile/present/frames.h"
#include "profile/present/possible_growth.h"
#include "profile/read/timeline.h"

enum {
    SITES = 3,
    PANEL_HEIGHT = 2 + SITES,
    CURVE_POINTS = 24,
    NAME_WIDTH = 40,
    LEAST_PAUSE = G_TIME_SPAN_SECOND / 2,
    PAUSE_PER_READING = 10, /* reading a large file must not take the recorder's core */
    LEAST_LINE_GAP = G_TIME_SPAN_SECOND,
    MOST_LINE_GAP = G_TIME_SPAN_MINUTE,
    LINE_GAP_PARTS = 4, /* of the time so far */
};

struct HtLive {
    char *path;
    GThread *thread;
    GCancellable *stop;
    uint64_t line_due, line_events;
};

/* The recording as of one commit. */
typedef struct {
    HtRecording *recording;
    HtHeapTimeline *timeline;
    HtGrowth *growth;
    GArray *sites; /* of HtSiteCost, by growth */
} Reading;

static void clear_reading(Reading *reading)
{
    g_clear_pointer(&reading->sites, g_array_unref);
    g_clear_pointer(&reading->growth, ht_growth_free);
    g_clear_pointer(&reading->timeline, ht_heap_timeline_free);
    g_clear_pointer(&reading->recording, ht_recording_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, clear_reading)

/* Whatever is wrong with the file, the recorder will say. */
static bool take_reading(const HtLive *live, Reading *reading)
{
    const HtRecording *recording = reading->recording = ht_recording_open(
        live->path, &(HtOpenOptions){.cancellable = live->stop, .own = true}, NULL);
    if (!recording || !recording->run.duration || !recording->run.live ||
        !(reading->timeline = ht_heap_timeline_read(recording, live->stop, NULL)) ||
        !(reading->growth = ht_growth_query(recording, NULL, live->stop, NULL)))
        return false;
    reading->sites = ht_sites_rank(recording, reading->growth->values);
    return true;
}

static char *describe_heap(const Reading *reading)
{
    const HtHeapTimeline *timeline = reading->timeline;
    const HtRecording *recording = reading->recording;
    uint64_t heap = 0;
    for (uint32_t id = 1; id <= recording->process_count; id++)
        heap += recording->processes[id].ended == HT_END_NONE
                    ? recording->processes[id].totals.unfreed
                    : 0;
    uint64_t rss =
        timeline->resident_count ? timeline->residents[timeline->resident_count - 1].rss : 0;
    return g_strdup_printf(
        "%sheap %s, peak %s, RSS %s", recording->run.sample_interval ? "estimated " : "",
        ht_format_size(heap).text, ht_format_size(recording->run.totals.peak).text,
        ht_format_size(rss).text);
}

static HtFigure rate_of(const Reading *reading, const HtSiteCost *site)
{
    return ht_format_size(ht_round_rate(ht_growth_of_site(reading->growth, site->function)->rate));
}

static char *panel_title(const Reading *reading, size_t width)
{
    const HtRun *run = &reading->recording->run;
    g_autofree char *title = g_strdup_printf(
        "── heaptrack-c: %s, %s%s allocations ", ht_format_duration(run->duration).text,
        run->sample_interval ? "about " : "", ht_format_count(run->totals.allocations).text);
    GString *line = g_string_new(title);
    for (size_t used = ht_text_width(title); used < width; used++)
        g_string_append(line, "─");
    return g_string_free(line, FALSE);
}

static char *panel_heap(const Reading *reading, size_t width)
{
    const HtRun *run = &reading->recording->run;
    g_autofree char *heap = describe_heap(reading);
    size_t count = CLAMP(width - MIN(width, strlen(heap) + 2), 1, CURVE_POINTS);
    HtInterval parts[CURVE_POINTS];
    uint64_t levels[CURVE_POINTS];
    ht_heap_timeline_reduce(reading->timeline, 0, run->duration, parts, count);
    for (size_t i = 0; i < count; i++)
        levels[i] = parts[i].heap_max;
    g_autofree char *curve = ht_sparkline_from_zero(levels, count, run->totals.peak);
    return g_strdup_printf("%s  %s", heap, curve);
}

static char *panel_site(const Reading *reading, const HtSiteCost *site)
{
    g_autofree char *name =
        ht_text_fit(ht_function_short_name(reading->recording, site->function), NAME_WIDTH);
    g_autofree char *place =
        ht_frame_place_of_sum(reading->recording, site->frame, site->line_value, site->value);
    return g_strdup_printf("grew %7s at %7s/s  %s  %s", ht_format_size(site->value).text,
                           rate_of(reading, site).text, name, place);
}

/* Takes `text` over. */
static void add_line(GPtrArray *lines, const char *colour, char *text, size_t width)
{
    g_autofree char *fitted = ht_text_fit(text, width);
    g_ptr_array_add(lines, g_strconcat(colour, fitted, ht_terminal_colours(stderr)->reset, NULL));
    g_free(text);
}

static void show_panel(const Reading *reading)
{
    const HtColours *colours = ht_terminal_colours(stderr);
    size_t width = ht_terminal_width(stderr) - 1;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_line(lines, colours->dim, panel_title(reading, width), width);
    add_line(lines, colours->bold, panel_heap(reading, width), width);
    for (unsigned i = 0; i < MIN(reading->sites->len, SITES); i++)
        add_line(lines, colours->cyan,
                 panel_site(reading, &g_array_index(reading->sites, HtSiteCost, i)), width);
    if (!reading->sites->len)
        add_line(lines, colours->dim,
                 ht_possible_growth_note(reading->recording, reading->growth)
                     ?: g_strdup("no site grows steadily so far"),
                 width);
    ht_panel_show(lines, PANEL_HEIGHT);
}

/* For a log: ever less often, and not while the heap is at rest. */
static void show_line(HtLive *live, const Reading *reading)
{
    const HtRecording *recording = reading->recording;
    const HtRun *run = &recording->run;
    if (run->duration < live->line_due || run->events == live->line_events)
        return;
    live->line_events = run->events;
    live->line_due =
        run->duration + CLAMP(run->duration / LINE_GAP_PARTS, LEAST_LINE_GAP, MOST_LINE_GAP);
    g_autofree char *heap = describe_heap(reading);
    g_autoptr(GString) text = g_string_new(heap);
    for (unsigned i = 0; i < MIN(reading->sites->len, SITES); i++) {
        const HtSiteCost *site = &g_array_index(reading->sites, HtSiteCost, i);
        g_autofree char *name =
            ht_text_fit(ht_function_short_name(recording, site->function), NAME_WIDTH);
        g_string_append_printf(text, "%s%s %s/s", i ? ", " : "; growing: ", name,
                               rate_of(reading, site).text);
    }
    ht_print_note("%s: %s", ht_format_duration(run->duration).text, text->str);
}

static void refresh(HtLive *live)
{
    g_auto(Reading) reading = {0};
    if (!take_reading(live, &reading))
        return;
    if (ht_panel_fits(PANEL_HEIGHT)) {
        show_panel(&reading);
    } else {
        ht_panel_remove();
        show_line(live, &reading);
    }
}

static void *follow(void *data)
{
    HtLive *live = data;
    GPollFD stop;
    if (!g_cancellable_make_pollfd(live->stop, &stop))
        return NULL;
    for (int64_t pause = LEAST_PAUSE;
         g_poll(&stop, 1, (int)(pause / G_TIME_SPAN_MILLISECOND)) <= 0;) {
        int64_t start = g_get_monotonic_time();
        refresh(live);
        pause =
            CLAMP((g_get_monotonic_time() - start) * PAUSE_PER_READING, LEAST_PAUSE, MOST_LINE_GAP);
    }
    g_cancellable_release_fd(live->stop);
    return NULL;
}

HtLive *ht_live_start(const char *path)
{
    HtLive *live = g_new0(HtLive, 1);
    live->path = g_strdup(path);
    live->stop = g_cancellable_new();
    live->thread = g_thread_new("live", follow, live);
    return live;
}

void ht_live_stop(HtLive *live)
{
    g_cancellable_cancel(live->stop);
    g_thread_join(live->thread);
    ht_panel_remove();
    g_object_unref(live->stop);
    g_free(live->path);
    g_free(live);
}
