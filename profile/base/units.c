#include "profile/base/units.h"

#include "profile/base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *names; /* lower case, each between spaces; two spaces stand for no unit */
    uint64_t factor;
} Unit;

typedef struct {
    const char *noun, *examples;
    bool in_parts; /* as in 1h30m */
    Unit units[10];
} Quantity;

static const Quantity SIZE = {
    "size",
    "512, 10kB or 1.5MiB",
    false,
    {{"  b byte bytes ", 1},
     {" k kb ", 1000},
     {" m mb ", 1000000},
     {" g gb ", 1000000000},
     {" t tb ", 1000000000000},
     {" ki kib ", 1ull << 10},
     {" mi mib ", 1ull << 20},
     {" gi gib ", 1ull << 30},
     {" ti tib ", 1ull << 40}},
};

static const Quantity COUNT = {
    "count",
    "12, 10k or 1.5M",
    false,
    {{"  ", 1}, {" k ", 1000}, {" m ", 1000000}, {" g ", 1000000000}},
};

static const Quantity DURATION = {
    "time",
    "200ms, 1.5s, 2m or 1h30m",
    true,
    {{" us µs μs ", 1},
     {" ms msec millisecond milliseconds ", 1000},
     {"  s sec secs second seconds ", HT_SECOND},
     {" m min mins minute minutes ", HT_MINUTE},
     {" h hr hour hours ", HT_HOUR},
     {" d day days ", HT_DAY}},
};

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

/* Reads digits with an optional fraction. `commas` counts those that stand before three digits. */
static bool read_number(const char **text, long double *number, unsigned *commas)
{
    const char *next = *text;
    long double value = 0, divisor = 1;
    bool digits = false, fraction = false;
    for (;; next++) {
        if (g_ascii_isdigit(*next)) {
            value = value * 10 + (*next - '0');
            divisor *= fraction ? 10 : 1;
            digits = true;
        } else if (*next == '.' && !fraction) {
            fraction = true;
        } else if ((*next == ',' || *next == '_') && value > 0 && !fraction &&
                   strspn(next + 1, "0123456789") == 3) {
            *commas += *next == ',';
        } else {
            break;
        }
    }
    *text = next;
    *number = value / divisor;
    return digits;
}

/* Returns the unit's factor, or 0. */
static uint64_t read_unit(const char **text, const Quantity *quantity, bool *bare)
{
    size_t length = strcspn(*text, "0123456789. \t\r\n");
    g_autofree char *name = g_ascii_strdown(*text, (gssize)length);
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    *text += length;
    *bare = length == 0;
    for (const Unit *unit = quantity->units; unit->names; unit++) {
        if (strstr(unit->names, word))
            return unit->factor;
    }
    return 0;
}

/* For a number without a multiple. In much of the world, 1.000 is a thousand. */
static bool check_whole(const char *text, long double number, GError **error)
{
    const char *point = strchr(text, '.');
    if (point && strspn(point + 1, "0123456789") == 3)
        return ht_fail(
            error, HT_ERROR_USAGE,
            "the point in '%s' is ambiguous: leave it out, or add a multiple such as k or M", text);
    return number == floorl(number) ||
           ht_fail(error, HT_ERROR_USAGE,
                   "'%s' is not a whole number; a fraction needs a multiple such as k or M", text);
}

static bool parse(const char *text, const Quantity *quantity, uint64_t *result, GError **error)
{
    long double total = 0;
    const char *next = skip_spaces(text);
    for (bool first = true; first || *next; first = false) {
        long double number;
        unsigned commas = 0;
        bool bare, numeric = read_number(&next, &number, &commas);
        next = skip_spaces(next);
        uint64_t factor = read_unit(&next, quantity, &bare);
        next = skip_spaces(next);
        /* In much of the world, 1,500 MB is one and a half. */
        if (numeric && strchr(text, ',') && (!factor || (commas == 1 && factor > 1)))
            return ht_fail(error, HT_ERROR_USAGE,
                           "the comma in '%s' is ambiguous: leave it out, or write a point", text);
        bool alone = first && !*next;
        if (!numeric || !factor || (!alone && (bare || !quantity->in_parts)))
            return ht_fail(error, HT_ERROR_USAGE, "'%s' is not a %s such as %s", text,
                           quantity->noun, quantity->examples);
        if (factor == 1 && !quantity->in_parts && !check_whole(text, number, error))
            return false;
        total += number * factor;
    }
    if (!(total <= INT64_MAX))
        return ht_fail(error, HT_ERROR_USAGE, "'%s' is too large a %s", text, quantity->noun);
    *result = (uint64_t)roundl(total);
    return true;
}

bool ht_parse_size(const char *text, uint64_t *bytes, GError **error)
{
    return parse(text, &SIZE, bytes, error);
}

bool ht_parse_count(const char *text, uint64_t *count, GError **error)
{
    return parse(text, &COUNT, count, error);
}

bool ht_parse_duration(const char *text, uint64_t *microseconds, GError **error)
{
    return parse(text, &DURATION, microseconds, error);
}

bool ht_parse_share(const char *text, double *share, GError **error)
{
    const char *next = skip_spaces(text);
    long double percent;
    unsigned commas = 0;
    bool numeric = read_number(&next, &percent, &commas);
    next = skip_spaces(next);
    if (!numeric || *skip_spaces(next + (*next == '%')) || percent > 100)
        return ht_fail(error, HT_ERROR_USAGE, "'%s' is not a share from 0%% to 100%%", text);
    *share = (double)(percent / 100);
    return true;
}

G_GNUC_PRINTF(1, 2) static HtFigure figure(const char *format, ...)
{
    HtFigure result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static HtFigure three_digits(double value, const char *unit)
{
    const char *format = value < 9.995 ? "%.2f" : value < 99.95 ? "%.1f" : "%.0f";
    char number[16];
    return figure("%s %s", g_ascii_formatd(number, sizeof number, format, value), unit);
}

HtFigure ht_format_size(uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    if (bytes < 1000)
        return figure("%" PRIu64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1000;
    return three_digits(value, units[unit]);
}

HtFigure ht_format_count(uint64_t count)
{
    if (count < 1000)
        return figure("%" PRIu64, count);
    return figure("%s,%03" PRIu64, ht_format_count(count / 1000).text, count % 1000);
}

HtFigure ht_format_duration(uint64_t microseconds)
{
    if (microseconds == 0)
        return figure("0 s");
    if (microseconds < 1000)
        return figure("%" PRIu64 " µs", microseconds);
    if (microseconds < HT_SECOND - 500)
        return three_digits((double)microseconds / 1000, "ms");
    if (microseconds < HT_MINUTE)
        return three_digits((double)microseconds / HT_SECOND, "s");
    if (microseconds < HT_HOUR)
        return figure("%" PRIu64 "m %02" PRIu64 "s", microseconds / HT_MINUTE,
                      microseconds % HT_MINUTE / HT_SECOND);
    if (microseconds < HT_DAY)
        return figure("%" PRIu64 "h %02" PRIu64 "m", microseconds / HT_HOUR,
                      microseconds % HT_HOUR / HT_MINUTE);
    return figure("%" PRIu64 "d %02" PRIu64 "h", microseconds / HT_DAY,
                  microseconds % HT_DAY / HT_HOUR);
}

HtFigure ht_format_share(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.1)
        return figure("<0.1%%");
    if (percent >= 99.5 && part < whole)
        return figure(">99%%");
    char number[16];
    const char *format = percent > 0 && percent < 9.95 ? "%.1f" : "%.0f";
    return figure("%s%%", g_ascii_formatd(number, sizeof number, format, percent));
}

static const struct {
    const char *name;
    bool (*parse)(const char *text, uint64_t *amount, GError **error);
    HtFigure (*format)(uint64_t amount);
} unit_kinds[] = {
    [HT_UNIT_BYTES] = {"bytes", ht_parse_size, ht_format_size},
    [HT_UNIT_COUNT] = {"count", ht_parse_count, ht_format_count},
    [HT_UNIT_TIME] = {"microseconds", ht_parse_duration, ht_format_duration},
};

const char *ht_unit_name(HtUnit unit)
{
    return unit_kinds[unit].name;
}

bool ht_parse_amount(const char *text, HtUnit unit, uint64_t *amount, GError **error)
{
    return unit_kinds[unit].parse(text, amount, error);
}

HtFigure ht_format_amount(uint64_t amount, HtUnit unit)
{
    return unit_kinds[unit].format(amount);
}

HtFigure ht_format_change(int64_t change, HtUnit unit)
{
    uint64_t magnitude = change < 0 ? -(uint64_t)change : (uint64_t)change;
    const char *sign = change < 0 ? "-" : change > 0 ? "+" : "";
    return figure("%s%s", sign, ht_format_amount(magnitude, unit).text);
}

char *ht_describe_count(uint64_t shown, uint64_t count, const char *one, const char *many)
{
    const char *noun = count == 1 ? one : many;
    if (shown < count)
        return g_strdup_printf("%s of %s %s", ht_format_count(shown).text,
                               ht_format_count(count).text, noun);
    return g_strdup_printf("%s %s", ht_format_count(count).text, noun);
}
