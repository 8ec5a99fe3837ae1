/* Patterns for names and paths, which need not be UTF-8. */
#pragma once

#include <stdbool.h>

/* Whether `pattern` covers all of `text`. * is any run of bytes and ? is one; brackets are plain,
 * as operator[] needs. */
bool ht_pattern_matches(const char *pattern, const char *text);

/* The same for any of a NULL-ended list. `text` may be NULL, which none covers. */
bool ht_patterns_match(const char *const *patterns, const char *text);
