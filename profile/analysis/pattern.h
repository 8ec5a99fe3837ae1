/* Patterns for names and paths, which need not be UTF-8. */
#pragma once

#include <stdbool.h>

/* Whether `pattern` covers all of `text`. * is any run of bytes and ? is one; brackets are plain,
 * as operator[] needs. */
bool ht_pattern_matches(const char *pattern, const char *text);
