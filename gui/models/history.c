#include "gui/models/history.h"

enum {
    MOST_PLACES = 100,
    DRAG_PAUSE = G_TIME_SPAN_SECOND / 4, /* times that change sooner are one drag */
};

typedef enum {
    STEP_NONE,
    STEP_FOCUS,
    STEP_SEARCH,
    STEP_TIME,
    STEP_LARGE,
} Step;

struct HtHistory {
    GArray *places;
    unsigned count; /* of those up to the current one */
    Step last_step;
    int64_t last_time;
};

static void clear_place(void *data)
{
    HtHistoryEntry *place = data;
    ht_selection_free(place->selection);
    ht_focus_clear(&place->focus);
}

HtHistory *ht_history_new(void)
{
    HtHistory *history = g_new0(HtHistory, 1);
    history->places = g_array_new(false, false, sizeof(HtHistoryEntry));
    g_array_set_clear_func(history->places, clear_place);
    return history;
}

void ht_history_free(HtHistory *history)
{
    g_array_unref(history->places);
    g_free(history);
}

static bool same_focus(const HtFocus *a, const HtFocus *b)
{
    return a->kind == b->kind && a->function == b->function && a->origin == b->origin &&
           a->leak_kind == b->leak_kind && a->cycle == b->cycle && a->path == b->path;
}

static Step step_between(const HtHistoryEntry *from, const char *page, const HtChoices *to)
{
    HtSelection before = *from->selection;
    bool searched = g_strcmp0(before.search, to->selection.search) != 0;
    before.search = to->selection.search;
    if (from->page != page || from->cost != to->cost ||
        !ht_selection_same_filters(&before, &to->selection))
        return STEP_LARGE;
    if (searched)
        return to->selection.search ? STEP_SEARCH : STEP_LARGE;
    if (!ht_same_times(&before, &to->selection))
        return STEP_TIME;
    return same_focus(&from->focus, &to->focus) ? STEP_NONE : STEP_FOCUS;
}

void ht_history_visit(HtHistory *history, const char *page, const HtChoices *chosen)
{
    page = g_intern_string(page);
    Step step =
        history->count
            ? step_between(&g_array_index(history->places, HtHistoryEntry, history->count - 1),
                           page, chosen)
            : STEP_LARGE;
    if (step == STEP_NONE)
        return;
    int64_t now = g_get_monotonic_time();
    bool continues = step == history->last_step && step != STEP_LARGE &&
                     (step != STEP_TIME || now - history->last_time < DRAG_PAUSE);
    g_array_set_size(history->places, history->count - continues);
    if (history->places->len == MOST_PLACES)
        g_array_remove_index(history->places, 0);
    HtHistoryEntry place = {page, ht_selection_copy(&chosen->selection), chosen->cost,
                            ht_focus_copy(&chosen->focus)};
    history->count = g_array_append_val(history->places, place)->len;
    history->last_step = step;
    history->last_time = now;
}

bool ht_history_can_move(const HtHistory *history, int step)
{
    return step < 0 ? history->count > 1 : history->count < history->places->len;
}

const HtHistoryEntry *ht_history_move(HtHistory *history, int step)
{
    if (!ht_history_can_move(history, step))
        return NULL;
    history->count += (unsigned)step;
    history->last_step = STEP_LARGE;
    return &g_array_index(history->places, HtHistoryEntry, history->count - 1);
}

void ht_history_forget_focus(HtHistory *history)
{
    for (unsigned i = 0; i < history->places->len; i++)
        ht_focus_clear(&g_array_index(history->places, HtHistoryEntry, i).focus);
}
