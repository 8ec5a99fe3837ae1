#include "preload/stream/session.h"

#include "preload/stream/messages.h"
#include "preload/stream/modules.h"
#include "preload/stream/retired.h"
#include "preload/stream/samples.h"
#include "preload/system/layout.h"
#include "preload/wire/environment.h"
#include "preload/wire/system.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

/* Microseconds between two checks of whether the recorder lives. They grow while a wait lasts, or
 * thousands of waiting processes would take the processor from the recorder that they wait for. */
enum {
    FIRST_TIMEOUT = 20000,
    LONGEST_TIMEOUT = 640000,
};

HT_LARGE HtImage ht_image;
HtRunSession ht_session;
HT_EXPORT _Atomic bool HT_IS_ATTACHING;

extern void *__libc_stack_end;

/* `environ` is not set yet when the first hook runs before libc's constructor. */
static char *const *initial_environment(void)
{
    const long *argument_count = __libc_stack_end;
    return environ ?: (char *const *)(argument_count + 1 + *argument_count + 1);
}

static void enter_run(const char *value)
{
    ht_session.in_run = value && strlen(value) == HT_VALUE_LENGTH;
    if (ht_session.in_run)
        memcpy(stpcpy(ht_session.setting, HT_VARIABLE "="), value, HT_VALUE_LENGTH);
}

void ht_session_start(void)
{
    int saved_errno = errno;
    ht_real_resolve();
    const char *value = ht_environment_get(initial_environment(), HT_VARIABLE);
    enter_run(ht_known.preloaded ? value : NULL);
    ht_layout_describe();
    ht_session.started = true;
    errno = saved_errno;
}

/* What keeps a new program from being recorded. A forked child has its parent's answer. */
static HtUnrecordable prepare_image(void)
{
    if (ht_known.own_malloc && ht_linkage_find(_r_debug.r_map, "__sanitizer_print_stack_trace"))
        return HT_UNRECORDABLE_SANITIZER;
    return ht_wipe_on_fork(&ht_image, sizeof ht_image) ? HT_RECORDABLE : HT_UNRECORDABLE_KERNEL;
}

static size_t open_proc_files(int files[HT_FILE_COUNT], uint32_t *mask)
{
    size_t count = 0;
    for (size_t i = 0; i < HT_FILE_COUNT; i++) {
        char path[32];
        stpcpy(stpcpy(path, "/proc/self/"), ht_proc_file_name(i));
        files[count] = (int)HT_SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        if (files[count] >= 0) {
            count++;
            *mask |= 1u << i;
        }
    }
    return count;
}

static void close_all(const int *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        HT_SYSTEM(close, files[i]);
}

static void *map_shared(void *place, int file, size_t size)
{
    return ht_mapped(HT_SYSTEM(mmap, place, size, PROT_READ | PROT_WRITE,
                               MAP_SHARED | (place ? MAP_FIXED : 0), file));
}

static bool accept_reply(const HtReply *reply, int stream_file, int run_file)
{
    /* An earlier run's pages are replaced in place, as a thread may be in a hook from then. */
    HtRunPage *run = !ht_session.run || ht_session.run_is_over
                         ? map_shared(ht_session.run, run_file, sizeof *run)
                         : NULL;
    if (run) {
        HT_SYSTEM(mprotect, run, HT_PAGE, PROT_READ);
        ht_session.run = run;
        ht_session.run_is_over = false;
    }
    HtStreamHeader *stream = map_shared(ht_image.stream, stream_file, HT_PAGE);
    if (!ht_session.run || ht_session.run_is_over || !stream)
        return false;
    ht_image.stream = stream;
    stream->layout = ht_layout;
    HT_SYSTEM(madvise, ht_image.stream, HT_PAGE, MADV_DONTFORK); /* the rings inherit this */
    bool is_forked = ht_session.reply.image;
    if (is_forked)
        ht_modules_after_fork(reply->options & HT_OPTION_INHERITS);
    else
        ht_session.paused = reply->options & HT_OPTION_PAUSED;
    ht_session.reply = *reply;
    if (!ht_samples_start(is_forked)) {
        stream->stop = HT_STOP_NO_MEMORY;
        return false;
    }
    ht_image.pid = (pid_t)HT_SYSTEM(getpid);
    ht_image.image = ++ht_session.joinings;
    return true;
}

bool ht_session_join(uint32_t fork_number)
{
    ht_image.tried_to_join = true;
    uint32_t parent = ht_session.reply.image;
    if (!ht_session.in_run || (parent && !ht_option(HT_OPTION_CHILDREN)))
        return false;
    HtRequest request = {
        .kind = HT_REQUEST_JOIN,
        .unrecordable = parent ? HT_RECORDABLE : prepare_image(),
        .join.fork_number = fork_number,
    };
    int connection = ht_message_connect();
    if (connection < 0)
        return false;

    int files[HT_FILE_COUNT];
    size_t count = open_proc_files(files, &request.join.files);
    bool joined = ht_message_send(connection, &request, files, count);
    close_all(files, count);

    HtReply reply = {0};
    count = joined ? ht_message_receive(connection, &reply, files) : 0;
    joined = reply.image && count == 2 && accept_reply(&reply, files[0], files[1]);
    close_all(files, count);
    HT_SYSTEM(close, connection);
    return joined;
}

bool ht_session_rejoin(const char *value)
{
    strncpy(ht_session.outdated, ht_environment_get(environ, HT_VARIABLE) ?: "", HT_VALUE_LENGTH);
    enter_run(value);
    ht_session.run_is_over = ht_session.run;
    ht_session.reply = (HtReply){0};
    ht_retire_threads();
    return ht_session_join(0);
}

void ht_session_stop(HtStop reason)
{
    if (atomic_exchange(&ht_image.image, 0))
        ht_image.stream->stop = reason;
}

pid_t ht_session_pid(void)
{
    long pid = HT_SYSTEM(getpid);
    return pid < 0 ? ht_image.pid : (pid_t)pid;
}

/* glibc's flag stays false once there has been a second thread. */
bool ht_session_is_alone(void)
{
    struct stat tasks = {0};
    return __libc_single_threaded ||
           (HT_SYSTEM(newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 &&
            tasks.st_nlink == HT_LINKS_OF_ONE_THREAD);
}

bool ht_recorder_is_gone(void)
{
    const HtRunPage *run = ht_session.run;
    return run && !ht_session.run_is_over && (run->closed || !(run->owner & FUTEX_TID_MASK));
}

/* A race between threads only changes how long one of them sleeps. */
static void sleep_on(_Atomic uint32_t *word, uint32_t value)
{
    uint32_t timeout = ht_image.timeout ?: FIRST_TIMEOUT;
    ht_futex_wait(word, value, timeout);
    ht_image.timeout = *word != value ? 0 : timeout < LONGEST_TIMEOUT ? 2 * timeout : timeout;
}

bool ht_session_wait(_Atomic uint32_t *word, uint32_t value)
{
    if (!ht_image.image)
        return false;
    if (ht_image.stream->magic != HT_STREAM_MAGIC)
        ht_session_stop(HT_STOP_OVERWRITTEN);
    else if (ht_image.stream->abandoned || ht_recorder_is_gone())
        ht_session_stop(HT_STOP_RECORDER_GONE);
    else
        sleep_on(word, value);
    return ht_image.image;
}
