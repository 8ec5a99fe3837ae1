#include "preload/stream/tests.h"

#include "preload/system/tasks.h"

#include <sys/single_threaded.h>

static _Atomic bool has_tests;

/* A thread's first record may come long after its start, and so in another test. */
static void note_older_thread(const HtTask *task, void *data)
{
    HtThread *thread = data;
    if (task->tid != thread->tid)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_OLDER_THREAD, (uint64_t)task->tid);
}

void ht_tests_begin(HtTestStep step, const char *name, size_t length)
{
    HtThread *thread = ht_enter();
    if (!thread)
        return;
    has_tests = true;
    uint64_t numbers[] = {step,
                          __libc_single_threaded || ht_tasks_visit(note_older_thread, thread)};
    ht_emit_control(thread, HT_CONTROL_TEST, numbers, 2, name, length);
    ht_leave();
}

void ht_tests_end(void)
{
    HtThread *thread = has_tests ? ht_enter() : NULL;
    if (thread) {
        HT_EMIT_NUMBERS(thread, HT_CONTROL_TEST, HT_STEP_NO_TEST);
        ht_leave();
    }
}

void ht_tests_note_shell(void)
{
    HtThread *thread = has_tests ? ht_enter() : NULL;
    if (thread) {
        ht_emit_control(thread, HT_CONTROL_SHELL, NULL, 0, "", 0);
        ht_leave();
    }
}
