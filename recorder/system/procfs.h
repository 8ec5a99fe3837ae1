/* What /proc says of a process. Anything here may fail, as the process can end at any time. */
#pragma once

#include "preload/wire/protocol.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Opens /proc/PID/`name` for reading, or returns -1. */
int ht_proc_open(int pid, const char *name);

/* Whether the recorder used more than that share of its limit when it got this descriptor. */
bool ht_descriptor_exceeds(int file, double share);

/* The descriptors of a process, by HtProcFile, with -1 for none. Those that it has handed over go
 * on working where new ones would be refused, so they are kept while there is room. With thousands
 * of processes there is none: thin them after each use, and fill them before the next. */
void ht_proc_files_fill(int pid, int files[HT_FILE_COUNT]);
void ht_proc_files_thin(int files[HT_FILE_COUNT]);
void ht_proc_files_close(int files[HT_FILE_COUNT]);

/* All of /proc/PID/`name`, or of such a file that is open; empty on failure. */
GString *ht_proc_read(int pid, const char *name);
GString *ht_proc_read_file(int file);

/* The words of /proc/PID/`name`, which each end with a zero byte; and where a link there leads,
 * or NULL. */
char **ht_proc_words(int pid, const char *name);
char *ht_proc_link(int pid, const char *name);

/* Takes off what the kernel appends to the path of a deleted file. Returns whether it was there. */
bool ht_proc_cut_deleted_mark(char *path);

/* The path that an open file had, also if it has been deleted since. NULL on failure. */
char *ht_proc_path_of(int file);

/* Arguments that each end with a zero byte, as one line quoted for a shell. */
char *ht_join_arguments(const char *arguments, size_t length);

/* Without the zeros that a server such as redis leaves behind the title that it has set. */
GString *ht_proc_arguments(int pid);

/* A process's command line, on one line. */
char *ht_proc_command(int pid);

typedef struct {
    char state;
    int parent;
    int wait_status;     /* of a zombie */
    unsigned flags;      /* the kernel's PF_* */
    uint64_t start_time; /* in ticks since the boot */
} HtProcStatus;

/* `pid` may be a thread's id. */
bool ht_proc_status(int pid, HtProcStatus *status);

/* The last number in a line of /proc/PID/status, such as "TracerPid"; or 0. */
int ht_proc_status_number(int pid, const char *name);

/* The id that a thread has in its own PID namespace. */
int ht_proc_own_number(int tid);

/* Adds its resident memory to two sums, in bytes. */
void ht_proc_add_resident(int pid, uint64_t *rss, uint64_t *file_backed);

/* Whether it has ended and been reaped. */
bool ht_proc_is_gone(int pid);

/* How a process has ended, as waitpid would say, without being its parent; or -1. */
int ht_proc_wait_status(int pid, int pidfd);

/* The real path of a file that a process names, or else a copy of the name. */
char *ht_proc_resolve_path(int pid, const char *path);

bool ht_proc_has_one_thread(int pid);

/* An array of int. */
GArray *ht_proc_all(void);
GArray *ht_proc_threads(int pid);
GArray *ht_proc_own_children(void);
