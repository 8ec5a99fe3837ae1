#include "preload/stream/retired.h"

#include "preload/stream/thread.h"
#include "preload/wire/system.h"

/* Only the thread that a recorder has borrowed comes here, and only one recorder at a time. */
static HtThread *retired;

/* In a forked child, the thread that has forked still points to a state with its old id. */
static bool is_unused(const HtThread *thread)
{
    return thread->pid == ht_image.pid &&
           (!thread->ring || HT_SYSTEM(tgkill, thread->pid, thread->tid, 0) == -ESRCH);
}

static void free_thread(HtThread *thread)
{
    if (thread->ring)
        HT_SYSTEM(munmap, thread->ring, thread->ring_size + HT_RING_OVERHEAD);
    if (thread->stack.frames != thread->stack.usual.frames)
        ht_free_private(thread->stack.frames);
    ht_free_private(thread->call_stack);
    ht_free_private(thread->scripts);
    ht_free_private(thread);
}

void ht_retire_threads(void)
{
    ht_image.next_to_probe = NULL;
    for (HtThread *thread = atomic_exchange(&ht_image.threads, NULL); thread;
         thread = thread->next) {
        thread->next_retired = retired;
        retired = thread;
    }
    for (HtThread **link = &retired, *thread; (thread = *link);) {
        if (is_unused(thread)) {
            *link = thread->next_retired;
            free_thread(thread);
        } else {
            link = &thread->next_retired;
        }
    }
}
