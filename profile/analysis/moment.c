#include "profile/analysis/moment.h"

#include "profile/base/clock_time.h"
#include "profile/base/error.h"
#include "profile/base/text.h"
#include "profile/base/units.h"

#include <string.h>

enum {
    MOST_MARKS_LISTED = 12
};

static bool parse_mark(const HtRecording *recording, const char *name, HtMoment *moment,
                       GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 0; i < recording->mark_count; i++) {
        if (g_str_equal(recording->marks[i].name, name)) {
            *moment = (HtMoment){HT_MOMENT_POSITION, recording->marks[i].position, i + 1};
            return true;
        }
        g_ptr_array_add(names, (void *)recording->marks[i].name);
    }
    g_autofree char *list = ht_text_list(names, MOST_MARKS_LISTED);
    return ht_fail(error, HT_ERROR_USAGE, "%s has no mark named '%s'; it has %s", recording->path,
                   name,
                   names->len ? list : "none, as the program never called heaptrack_c_mark()");
}

static bool parse_share(const HtRecording *recording, const char *text, HtMoment *moment,
                        GError **error)
{
    double share;
    if (!ht_parse_share(text, &share, error))
        return false;
    *moment = (HtMoment){HT_MOMENT_TIME, (uint64_t)((long double)recording->run.duration * share)};
    return true;
}

static HtMoment moment_at(int64_t time)
{
    return time < 0 ? (HtMoment){HT_MOMENT_POSITION, .is_before_start = true}
                    : (HtMoment){HT_MOMENT_TIME, (uint64_t)time};
}

static bool parse_clock_time(const HtRecording *recording, const char *text, HtMoment *moment,
                             GError **error)
{
    int64_t start = ht_run_clock_start(&recording->run), time = 0;
    if (!start)
        return ht_fail(
            error, HT_ERROR_USAGE,
            "%s does not say when it was made; give a time since its start, such as 1h30m",
            recording->path);
    if (!ht_parse_clock_time(text, start, start + (int64_t)recording->run.duration, &time, error))
        return false;
    *moment = moment_at(time - start);
    return true;
}

static bool parse_before_end(const HtRecording *recording, const char *text, HtMoment *moment,
                             GError **error)
{
    uint64_t duration;
    if (!ht_parse_duration(text, &duration, error))
        return false;
    *moment = moment_at((int64_t)(recording->run.duration - duration));
    return true;
}

bool ht_moment_parse(const HtRecording *recording, const char *text, HtMoment *moment,
                     GError **error)
{
    static const struct {
        const char *name;
        HtMomentKind kind;
    } words[] = {{"start", HT_MOMENT_POSITION}, {"peak", HT_MOMENT_PEAK}, {"end", HT_MOMENT_END}};
    g_autofree char *word = g_strstrip(g_strdup(text));
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i].name) == 0) {
            *moment = (HtMoment){words[i].kind};
            return true;
        }
    }
    if (g_str_has_prefix(word, "mark:"))
        return parse_mark(recording, word + strlen("mark:"), moment, error);
    if (g_str_has_suffix(word, "%"))
        return parse_share(recording, word, moment, error);
    if (ht_is_clock_time(word))
        return parse_clock_time(recording, word, moment, error);
    if (*word == '-')
        return parse_before_end(recording, word + 1, moment, error);
    if (!g_ascii_isdigit(*word) && *word != '.')
        return ht_fail(error, HT_ERROR_USAGE,
                       "'%s' is not a time such as 1.5s, -10m, 14:05, 50%%, peak, end or mark:NAME",
                       text);
    moment->kind = HT_MOMENT_TIME;
    return ht_parse_duration(word, &moment->value, error);
}
