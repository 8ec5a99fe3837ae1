#include "cli/terminal/progress.h"

#include "cli/terminal/terminal.h"
#include "profile/base/text.h"
#include "profile/base/units.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    SILENT_START = 300 * G_TIME_SPAN_MILLISECOND,
    INTERVAL = 100 * G_TIME_SPAN_MILLISECOND,
    NAME_WIDTH = 24,
};

static atomic_bool fetch_shown;

void ht_progress_show(uint64_t done, uint64_t total, void *data)
{
    HtProgress *progress = data;
    int64_t now = g_get_monotonic_time();
    progress->due = progress->due ?: now + SILENT_START;
    if (now < progress->due || !isatty(STDERR_FILENO))
        return;
    *progress = (HtProgress){now + INTERVAL, true};
    fprintf(stderr, ERASE_LINE "heaptrack-c: importing: %s", ht_format_size(done).text);
    if (total)
        fprintf(stderr, " of %s (%s)", ht_format_size(total).text,
                ht_format_share((double)done, (double)total).text);
}

void ht_progress_end(HtProgress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
    *progress = (HtProgress){0};
}

void ht_progress_show_fetch(const char *module, uint64_t done, uint64_t total)
{
    static int64_t due;
    bool terminal = isatty(STDERR_FILENO);
    if (!module) {
        if (atomic_exchange(&fetch_shown, false) && terminal)
            fputs(ERASE_LINE, stderr);
        return;
    }
    int64_t now = g_get_monotonic_time();
    if (atomic_exchange(&fetch_shown, true) && (!terminal || now < due))
        return;
    due = now + INTERVAL;
    if (!terminal) {
        ht_print_note("asking debuginfod for the debug file of %s", module);
        return;
    }
    g_autofree char *name = ht_text_fit(ht_text_base_name(module), NAME_WIDTH);
    fprintf(stderr, ERASE_LINE "heaptrack-c: debuginfod: %s", name);
    if (total)
        fprintf(stderr, ": %s of %s", ht_format_size(done).text, ht_format_size(total).text);
    fputs(" (Ctrl-C gives up)", stderr);
}

void ht_progress_show_naming(size_t left, size_t total, G_GNUC_UNUSED void *data)
{
    if (fetch_shown)
        return;
    fputs(ERASE_LINE, stderr);
    if (left)
        fprintf(stderr, "heaptrack-c: reading symbols: %s of %s calls named",
                ht_format_count(total - left).text, ht_format_count(total).text);
}
