#include "recorder/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"
#define SHARE_FOR_PROC_FILES 0.25

int ht_proc_open(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* A new descriptor has the lowest free number. */
bool ht_descriptor_exceeds(int file, double share)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && file > share * (double)limit.rlim_cur;
}

void ht_proc_files_fill(int pid, int files[HT_FILE_COUNT])
{
    for (size_t i = 0; i < HT_FILE_COUNT; i++) {
        if (files[i] < 0)
            files[i] = ht_proc_open(pid, ht_proc_file_name(i));
    }
}

void ht_proc_files_thin(int files[HT_FILE_COUNT])
{
    int highest = -1;
    for (size_t i = 0; i < HT_FILE_COUNT; i++)
        highest = MAX(highest, files[i]);
    if (ht_descriptor_exceeds(highest, SHARE_FOR_PROC_FILES))
        ht_proc_files_close(files);
}

void ht_proc_files_close(int files[HT_FILE_COUNT])
{
    for (size_t i = 0; i < HT_FILE_COUNT; i++) {
        if (files[i] >= 0)
            close(files[i]);
        files[i] = -1;
    }
}

GString *ht_proc_read_file(int file)
{
    GString *text = g_string_new(NULL);
    char piece[16384];
    for (ssize_t length; (length = pread(file, piece, sizeof piece, (off_t)text->len)) > 0;)
        g_string_append_len(text, piece, length);
    return text;
}

GString *ht_proc_read(int pid, const char *name)
{
    int file = ht_proc_open(pid, name);
    GString *text = ht_proc_read_file(file);
    if (file >= 0)
        close(file);
    return text;
}

bool ht_proc_cut_deleted_mark(char *path)
{
    bool is_deleted = path && g_str_has_suffix(path, DELETED);
    if (is_deleted)
        path[strlen(path) - strlen(DELETED)] = '\0';
    return is_deleted;
}

char **ht_proc_words(int pid, const char *name)
{
    g_autoptr(GString) text = ht_proc_read(pid, name);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t at = 0; at < text->len; at += strlen(text->str + at) + 1)
        g_strv_builder_add(words, text->str + at);
    return g_strv_builder_end(words);
}

char *ht_proc_link(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return g_file_read_link(path, NULL);
}

char *ht_proc_path_of(int file)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
    char *path = g_file_read_link(link, NULL);
    ht_proc_cut_deleted_mark(path);
    return path;
}

char *ht_join_arguments(const char *arguments, size_t length)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    GString *line = g_string_new(NULL);
    for (size_t at = 0; at < length;) {
        g_autofree char *word = g_strndup(arguments + at, strnlen(arguments + at, length - at));
        g_autofree char *quoted = *word && !word[strspn(word, plain)] ? NULL : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", at ? " " : "", quoted ?: word);
        at += strlen(word) + 1;
    }
    return g_string_free(line, false);
}

GString *ht_proc_arguments(int pid)
{
    enum {
        MOST_EMPTY_ARGUMENTS = 2
    };
    GString *arguments = ht_proc_read(pid, "cmdline");
    size_t length = arguments->len;
    while (length && !arguments->str[length - 1])
        length--;
    return arguments->len - length > 1 + MOST_EMPTY_ARGUMENTS
               ? g_string_truncate(arguments, length + 1)
               : arguments;
}

char *ht_proc_command(int pid)
{
    g_autoptr(GString) arguments = ht_proc_arguments(pid);
    return ht_join_arguments(arguments->str, arguments->len);
}

bool ht_proc_status(int pid, HtProcStatus *status)
{
    /* Counted from the state, which follows the name; that may hold anything, parentheses too. */
    enum {
        STATE,
        PARENT,
        FLAGS = 6,
        START_TIME = 19,
        WAIT_STATUS = 49
    };
    g_autoptr(GString) text = ht_proc_read(pid, "stat");
    const char *name_end = strrchr(text->str, ')');
    g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", 0);
    if (g_strv_length(fields) <= WAIT_STATUS)
        return false;
    *status = (HtProcStatus){fields[STATE][0], atoi(fields[PARENT]), atoi(fields[WAIT_STATUS]),
                             (unsigned)strtoul(fields[FLAGS], NULL, 10),
                             strtoull(fields[START_TIME], NULL, 10)};
    return true;
}

int ht_proc_status_number(int pid, const char *name)
{
    g_autoptr(GString) text = ht_proc_read(pid, "status");
    g_autofree char *label = g_strconcat("\n", name, ":\t", NULL);
    char *line = strstr(text->str, label);
    if (!line)
        return 0;
    *strchrnul(line + 1, '\n') = '\0';
    return atoi(strrchr(line, '\t'));
}

int ht_proc_own_number(int tid)
{
    return ht_proc_status_number(tid, "NSpid") ?: tid;
}

void ht_proc_add_resident(int pid, uint64_t *rss, uint64_t *file_backed)
{
    g_autoptr(GString) text = ht_proc_read(pid, "statm");
    char *next = text->str;
    strtoull(next, &next, 10); /* the virtual size */
    *rss += strtoull(next, &next, 10) * (uint64_t)getpagesize();
    *file_backed += strtoull(next, &next, 10) * (uint64_t)getpagesize();
}

bool ht_proc_is_gone(int pid)
{
    return kill(pid, 0) < 0 && errno == ESRCH;
}

int ht_proc_wait_status(int pid, int pidfd)
{
    /* A zombie shows it in /proc. Once that is reaped, Linux 6.15 and later keep it for pidfds;
     * this is their `struct pidfd_info` and PIDFD_GET_INFO. */
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t wait_status;
    } info = {.mask = 1 << 3};
    const uint64_t wanted = info.mask;
    HtProcStatus status;
    if (ht_proc_status(pid, &status) && status.state == 'Z')
        return status.wait_status;
    return ioctl(pidfd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & wanted ? info.wait_status
                                                                                 : -1;
}

char *ht_proc_resolve_path(int pid, const char *path)
{
    g_autofree char *from_its_folder = g_strdup_printf("/proc/%d/cwd/%s", pid, path);
    return realpath(g_path_is_absolute(path) ? path : from_its_folder, NULL) ?: g_strdup(path);
}

static GArray *list_numbers(const char *path)
{
    GArray *numbers = g_array_new(false, false, sizeof(int));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (g_ascii_isdigit(*name))
            g_array_append_vals(numbers, &(int){atoi(name)}, 1);
    }
    return numbers;
}

GArray *ht_proc_all(void)
{
    return list_numbers("/proc");
}

GArray *ht_proc_threads(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    return list_numbers(path);
}

bool ht_proc_has_one_thread(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    struct stat tasks;
    return stat(path, &tasks) == 0 && tasks.st_nlink == HT_LINKS_OF_ONE_THREAD;
}

GArray *ht_proc_own_children(void)
{
    GArray *children = g_array_new(false, false, sizeof(int));
    g_autofree char *name = g_strdup_printf("task/%d/children", getpid());
    g_autoptr(GString) text = ht_proc_read(getpid(), name);
    int child;
    for (char *at = text->str; (child = (int)strtol(at, &at, 10));)
        g_array_append_val(children, child);
    return children;
}
