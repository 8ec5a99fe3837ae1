/* How the writer and the readers of a recording know of each other.
 *
 * Each lock is one byte, far past the end of any file. It belongs to the open file, so it lasts
 * until that is closed or its process dies. flock() would not do: NFS and SMB turn it into a lock
 * on every byte, which shuts out SQLite's own locks and, on SMB, all reading and writing. */
#pragma once

#include <stdbool.h>

typedef enum {
    HT_LOCK_WRITER,      /* someone is writing the file, or is about to replace it */
    HT_LOCK_PRIVATE_LOG, /* the writer keeps the index of SQLite's log in its own memory */
    HT_LOCK_LOG_READERS, /* shared by the readers of such a log; held alone to empty it */
    HT_LOCK_OPENING_LOG, /* the writer has yet to learn whether its log must be private */
} HtLock;

/* These two return false only if another holds the lock: a file system without locks can still
 * take a recording. The first needs a file that is open for writing, and does not wait. */
bool ht_lock_take(int file, HtLock lock);
bool ht_lock_share(int file, HtLock lock, int timeout_ms);
void ht_lock_release(int file, HtLock lock);

/* Whether another open file holds it. */
bool ht_lock_is_held(int file, HtLock lock);

/* The same for HT_LOCK_WRITER, or for the flock() that writers of formats 1 and 2 hold instead. */
bool ht_lock_has_writer(int file);
