/* What to change, and what that saves. */
#include "cli/commands/report/report.h"

#include "profile/advice/advice.h"
#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/present/frames.h"
#include "profile/present/overview.h"

enum {
    LISTED_ADVICE = 10,
    KIND_WIDTH = 9,
    INDENT = 2 + KIND_WIDTH + 2,
};

struct HtAdviceJob {
    const HtReport *report;
    GThread *thread; /* NULL once joined */
    GCancellable *cancellable;
    GArray *found;
    GError *error;
};

static void *find_advice(void *data)
{
    HtAdviceJob *job = data;
    const HtReport *report = job->report;
    job->found = ht_advice_query(report->recording, report->selection, report->costs,
                                 report->overview ? HT_ADVICE_QUICK : HT_ADVICE_THOROUGH,
                                 job->cancellable, &job->error);
    return NULL;
}

HtAdviceJob *ht_advice_job_start(const HtReport *report)
{
    if (report->overview && !ht_advice_is_possible(report->recording))
        return NULL;
    HtAdviceJob *job = g_new(HtAdviceJob, 1);
    *job = (HtAdviceJob){report, .cancellable = g_cancellable_new()};
    job->thread = g_thread_new("advice", find_advice, job);
    return job;
}

void ht_advice_job_free(HtAdviceJob *job)
{
    g_cancellable_cancel(job->cancellable);
    if (job->thread)
        g_thread_join(job->thread);
    g_object_unref(job->cancellable);
    g_clear_pointer(&job->found, g_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

static void print_advice(const HtReport *report, const HtAdvice *advice)
{
    const HtRecording *recording = report->recording;
    const HtColours *colours = report->colours;
    HtCursor site = ht_origin_site_cursor(recording, advice->origin);
    g_autofree char *place = ht_frame_place(recording, site.frame);
    printf("  %s%-*s%s  ", colours->bold, KIND_WIDTH, advice->kind, colours->reset);
    ht_report_print_named(report, INDENT, colours->cyan,
                          ht_function_short_name(recording, recording->frames[site.frame].function),
                          place);
    g_autoptr(GArray) callers = ht_report_stack_lines(report, site);
    if (report->depth)
        ht_report_print_callers(report, INDENT, callers);
    else
        ht_report_print_callers_in_a_row(report, INDENT, callers);
    ht_report_indented_paragraph(report, INDENT, "", advice->text);
}

static void add_entry(const HtReport *report, const HtAdvice *advice)
{
    const HtRecording *recording = report->recording;
    HtCursor site = ht_origin_site_cursor(recording, advice->origin);
    g_autoptr(GArray) lines = ht_report_stack_lines(report, site);
    g_autofree char *place = ht_frame_place(recording, site.frame);
    g_autofree char *callers = ht_report_list_callers(report, lines);
    g_autofree char *title =
        g_strconcat(advice->kind, " in ",
                    ht_function_short_name(recording, recording->frames[site.frame].function),
                    *place ? ", " : "", place, *callers ? " ← " : "", callers, NULL);
    ht_markdown_entry(title);
    ht_markdown_paragraph(advice->text);
}

static void print_all(const HtReport *report, const HtAdvice *advice, uint32_t shown,
                      uint32_t count)
{
    bool estimated = false;
    for (uint32_t i = 0; i < shown; i++)
        estimated |= advice[i].estimated;
    g_autofree char *changes = ht_describe_count(shown, count, "change", "changes");
    ht_print_heading("Advice", "%s; %s",
                     estimated ? "estimated from a sample; --advice reads all events"
                               : "what to change in your own code",
                     count ? changes : "none found");
    for (uint32_t i = 0; i < shown; i++)
        (report->markdown ? add_entry : print_advice)(report, &advice[i]);
}

static void add_all(const HtReport *report, const HtAdvice *all, uint32_t shown)
{
    const HtRecording *recording = report->recording;
    JsonBuilder *json = report->json;
    ht_json_begin_array(json, "advice");
    for (const HtAdvice *advice = all; shown--; advice++) {
        HtCursor site = ht_origin_site_cursor(recording, advice->origin);
        const HtFrame *frame = &recording->frames[site.frame];
        json_builder_begin_object(json);
        ht_json_set_text(json, "kind", advice->kind);
        ht_json_set_function(json, recording, frame->function);
        ht_json_set_place(json, recording, frame->file, frame->line);
        ht_json_set_number(json, "saves", (int64_t)advice->saves);
        ht_json_set_text(json, "unit", advice->unit == HT_UNIT_BYTES ? "bytes" : "allocations");
        ht_json_set_number_if(json, "saves_cpu", advice->cpu, (int64_t)advice->cpu);
        ht_json_set_text(json, "text", advice->text);
        ht_report_add_stack(report, "stack", recording->origins[advice->origin].stack, site);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

bool ht_report_advice(const HtReport *report, GError **error)
{
    HtAdviceJob *job = report->advice;
    g_thread_join(g_steal_pointer(&job->thread));
    const GArray *found = job->found;
    if (!found) {
        g_propagate_error(error, g_steal_pointer(&job->error));
        return false;
    }
    const HtAdvice *advice = (const HtAdvice *)found->data;
    uint32_t most = report->overview ? HT_OVERVIEW_FINDINGS : LISTED_ADVICE;
    uint32_t shown = MIN(found->len, report->top ?: most);
    if (report->json)
        add_all(report, advice, shown);
    else if (shown || !report->overview)
        print_all(report, advice, shown, found->len);
    return true;
}
