/* Puts the two variables of a recording into an environment, or takes them out, and keeps the
 * user's own LD_PRELOAD. Allocates nothing: the caller gives the room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The value of a variable, or NULL. `environment` may be NULL. */
const char *ht_environment_get(char *const *environment, const char *name);

/* Whether the environment's LD_PRELOAD begins with `library`. */
bool ht_environment_preloads(char *const *environment, const char *library);

/* How many pointers' worth of room ht_environment_rewrite() needs. */
size_t ht_environment_room(char *const *environment, const char *library);

/* Fills `room` with a copy in which `library` is preloaded first and `setting` is the recording's
 * NAME=VALUE; or, if `setting` is NULL, with a copy that has no trace of either. */
char **ht_environment_rewrite(char *const *environment, const char *library, const char *setting,
                              char **room);
