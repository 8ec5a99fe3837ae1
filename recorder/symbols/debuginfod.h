/* Whether debug files are fetched from the servers in DEBUGINFOD_URLS. Some distributions set that
 * for everyone, and a request tells the server which programs are run, so the user must ask.
 * The setting is the whole process's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Called on one thread at a time, several times a second, and last with no `module`. `total` is 0
 * while it is unknown. */
typedef void (*HtFetchProgress)(const char *module, uint64_t done, uint64_t total);

/* Returns why nothing could be fetched, or NULL. */
const char *ht_debuginfod_find_problem(void);

/* One of these comes before any module is opened. The second takes the variable out of this
 * process's environment, where libdw would find it: it must follow the fork of a program, and
 * precede all threads. `progress` may be NULL. */
void ht_debuginfod_allow(HtFetchProgress progress);
void ht_debuginfod_forbid(void);
bool ht_debuginfod_is_allowed(void);

/* Gives up the current fetch within a second, and starts no more. Any thread may call these. The
 * second does nothing between fetches. */
void ht_debuginfod_cancel(void);
void ht_debuginfod_cancel_if_waiting(void);

/* Calls `work`, which may fetch the debug files of `module`, and waits for it. Returns false if it
 * was given up inside a search. It then never goes on, and keeps `data` until the process ends. */
bool ht_debuginfod_run(const char *module, void (*work)(void *data), void *data);

/* In such work, these two enclose a search of libdw's that may use its client, which is a Dwfl's.
 * If the first returns false, fetching has been given up: skip the search and the second. */
struct Dwfl;
bool ht_debuginfod_begin_search(struct Dwfl *session);
void ht_debuginfod_end_search(void);

/* Returns the path of a debug file in the cache, or NULL. */
char *ht_debuginfod_fetch(const char *module, const char *build_id);
