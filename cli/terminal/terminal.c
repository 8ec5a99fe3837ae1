#include "cli/terminal/terminal.h"

#include "cli/terminal/markdown.h"
#include "cli/terminal/status.h"
#include "profile/base/error.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_WIDTH = 100,
    LEAST_WIDTH = 60,
    MOST_WIDTH = 1000,
};

G_GNUC_PRINTF(3, 0)
static void print_message(const char *colour, const char *label, const char *format,
                          va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = ht_text_printable(text);
    const char *reset = *colour ? ht_terminal_colours(stderr)->reset : "";
    fprintf(stderr, "heaptrack-c: %s%s%s%s\n", colour, label, reset, printable);
}

void ht_print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("", "", format, arguments);
    va_end(arguments);
}

void ht_print_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(ht_terminal_colours(stderr)->yellow, "warning: ", format, arguments);
    va_end(arguments);
}

void ht_print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(ht_terminal_colours(stderr)->red, "error: ", format, arguments);
    va_end(arguments);
}

int ht_print_failure(const GError *error)
{
    ht_print_error("%s", error->message);
    return g_error_matches(error, HT_ERROR, HT_ERROR_USAGE) ? HT_EXIT_USAGE : HT_EXIT_FAILED;
}

void ht_print_heading(const char *title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (ht_markdown_is_open()) {
        ht_markdown_heading(title, remark);
        return;
    }
    g_autofree char *safe_title = ht_text_printable(title),
                    *safe_remark = ht_text_printable(remark);
    const HtColours *colours = ht_terminal_colours(stdout);
    printf("\n%s%s%s  %s%s%s\n", colours->bold, safe_title, colours->reset, colours->dim,
           safe_remark, colours->reset);
}

static const char *variable(const char *name)
{
    return g_getenv(name) ?: "";
}

const HtColours ht_no_colours = {"", "", "", "", "", "", "", ""};

const HtColours *ht_terminal_colours(FILE *stream)
{

    static const HtColours ansi = {"\033[1m",  "\033[2m",  "\033[31m", "\033[32m",
                                   "\033[33m", "\033[34m", "\033[36m", "\033[0m"};
    if (stream == stdout && ht_markdown_is_open())
        return &ht_no_colours;
    bool forced = *variable("CLICOLOR_FORCE") && !g_str_equal(variable("CLICOLOR_FORCE"), "0");
    bool capable = isatty(fileno(stream)) && !g_str_equal(variable("TERM"), "dumb");
    return !*variable("NO_COLOR") && (forced || capable) ? &ansi : &ht_no_colours;
}

size_t ht_terminal_width(FILE *stream)
{
    size_t width = strtoul(variable("COLUMNS"), NULL, 10);
    struct winsize size;
    if (!width && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width ? CLAMP(width, LEAST_WIDTH, MOST_WIDTH) : DEFAULT_WIDTH;
}
