/* A child knows that it is new by its zeroed pages, however it was made. These hooks add what the
 * recorder needs to know which blocks it has inherited: a record on either side of the fork. No
 * lock is taken, so there is none for a fork to leave held. */
#include "preload/stream/emit.h"
#include "preload/stream/modules.h"
#include "preload/wire/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/single_threaded.h>

/* Returns the fork's number, or 0 if it goes unrecorded. So does one that interrupts a hook, whose
 * block the child would have without our knowledge. */
static uint32_t before_fork(unsigned flags)
{
    HtThread *thread = ht_enter();
    if (!thread)
        return 0;
    bool is_followed = ht_option(HT_OPTION_CHILDREN) && !ht_local.nesting && !HT_IS_ATTACHING;
    uint32_t number = ht_local.fork_number = is_followed ? ++ht_image.forks : 0;
    ht_modules_before_fork();
    if (number)
        HT_EMIT_NUMBERS(thread, HT_CONTROL_FORK, number,
                        flags | (ht_session_is_alone() ? HT_FORK_ALONE : 0));
    ht_leave();
    return number;
}

static pid_t after_fork(uint32_t number, pid_t child)
{
    if (child == 0) {
        ht_session.lacks_threads |= !__libc_single_threaded;
        ht_thread_join_after_fork();
        return child;
    }
    HtThread *thread = number ? ht_enter() : NULL;
    if (thread) {
        ht_local.fork_number = 0;
        HT_EMIT_NUMBERS(thread, HT_CONTROL_FORKED, number, child > 0 ? (uint64_t)child : 0);
        ht_leave();
    }
    return child;
}

HT_EXPORT pid_t fork(void)
{
    uint32_t number = before_fork(0);
    return after_fork(number, ht_real.fork());
}

HT_EXPORT pid_t _Fork(void)
{
    uint32_t number = before_fork(0);
    return after_fork(number, ht_real._Fork());
}

HT_EXPORT int forkpty(int *master, char *name, const struct termios *settings,
                      const struct winsize *size)
{
    uint32_t number = before_fork(0);
    return after_fork(number, ht_real.forkpty(master, name, settings, size));
}

/* Done here as its manual describes it, because libc's parent would leave without being scanned. */
HT_EXPORT int daemon(int keep_folder, int keep_streams)
{
    uint32_t number = before_fork(HT_FORK_PARENT_EXITS);
    pid_t child = after_fork(number, ht_real.fork());
    if (child > 0)
        _exit(0);
    if (child < 0 || setsid() < 0)
        return -1;
    if (!keep_folder && chdir("/") < 0)
        errno = 0; /* not a failure in glibc either */
    if (keep_streams)
        return 0;
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        return -1;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    if (null > STDERR_FILENO)
        close(null);
    return 0;
}
