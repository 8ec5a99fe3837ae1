#include "profile/analysis/pattern.h"

#include <stddef.h>

bool ht_pattern_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (*pattern == *text || *pattern == '?') {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

bool ht_patterns_match(const char *const *patterns, const char *text)
{
    for (; text && *patterns; patterns++) {
        if (ht_pattern_matches(*patterns, text))
            return true;
    }
    return false;
}
