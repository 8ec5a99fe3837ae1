/* Shared by window.c, which arranges the pages, and the files beside it, which fill them. */
#pragma once

#include "gui/models/run.h"
#include "gui/pages/flames.h"
#include "gui/pages/timeline.h"
#include "gui/window.h"

struct _HtWindow {
    AdwApplicationWindow parent;
    HtSession *session;
    GtkStack *states; /* start, waiting, error, recording */
    AdwViewStack *pages;
    AdwViewSwitcherTitle *title;
    AdwToastOverlay *toasts;
    AdwStatusPage *waiting, *error;
    GtkButton *stop;
    GtkWidget *side_pane, *tools, *incomplete_bar, *baseline_bar;
    GtkLabel *incomplete, *baseline;
    GtkWidget *run_bar;
    GtkLabel *run_notice;
    GtkButton *stop_run;
    GtkPaned *panes;
    GtkSearchBar *search_bar;
    GtkEditable *search;
    AdwSplitButton *open;
    HtTimeline *timeline;
    HtFlamesPage *flames;

    GCancellable *open_job, *compare_job;
    GCancellable *follow_job;
    unsigned follow_source;
    int64_t follow_began, follow_due; /* of the last reading and the next; INT64_MAX for never */
    GtkWindow *record_dialog;
    HtRecorderRun *run;     /* while a program is being recorded */
    bool side_pane_refused; /* the user closed it, so a selection no longer opens it */
};

/* Shows that child of `states`; NULL means the recording, or without one the start page. */
void ht_window_set_state(HtWindow *self, const char *state);

/* Adds the actions that open, compare, record and save, and the target for dropped files. */
void ht_window_init_files(HtWindow *self);

/* Keeps the pages up with `run`, or with the file in sight, for as long as it is being recorded. */
void ht_window_follow(HtWindow *self);
bool ht_window_shows(HtWindow *self, const char *path);
