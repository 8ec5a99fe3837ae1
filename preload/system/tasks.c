#include "preload/system/tasks.h"

#include "preload/wire/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>

enum {
    LISTING_WORDS = 64
};

bool ht_tasks_visit(void (*visit)(const HtTask *task, void *data), void *data)
{
    long folder = HT_SYSTEM(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return false;
    long pid = HT_SYSTEM(getpid), own_tid = HT_SYSTEM(gettid), size;
    bool has_own = false;
    uint64_t listing[LISTING_WORDS];
    while ((size = HT_SYSTEM(getdents64, folder, listing, sizeof listing)) > 0) {
        const struct dirent64 *entry;
        for (long at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)((const char *)listing + at);
            pid_t tid = 0;
            for (const char *digit = entry->d_name; *digit >= '0'; digit++)
                tid = 10 * tid + *digit - '0';
            has_own |= tid == own_tid;
            if (tid && HT_SYSTEM(tgkill, pid, tid, 0) != -ESRCH)
                visit(&(HtTask){tid, folder, entry->d_name}, data);
        }
    }
    HT_SYSTEM(close, folder);
    return size == 0 && has_own;
}

long ht_task_read_call(const HtTask *task, char text[HT_TASK_CALL_SIZE])
{
    stpcpy(stpcpy(text, task->name), "/syscall");
    long file = HT_SYSTEM(openat, task->folder, text, O_RDONLY | O_CLOEXEC);
    long length = HT_SYSTEM(read, file, text, HT_TASK_CALL_SIZE - 1);
    HT_SYSTEM(close, file);
    return length;
}
