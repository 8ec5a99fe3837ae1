/* Suppression rules, read from LeakSanitizer's and valgrind's files. One file may mix both.
 * docs/reference/suppressions.md gives the syntax; leaks.h applies the rules.
 *
 * A set is counted. Add all files first; after that, any number of threads may read it. */
#pragma once

#include "profile/format/format.h"

#include <glib.h>
#include <stdbool.h>

#define HT_NO_RULE UINT32_MAX /* in place of an index */

/* In place of an HtLeakKind: a bad free, which valgrind's Memcheck:Free rules are for. */
#define HT_RULE_FOR_FREES ((HtLeakKind)(HT_LEAK_REACHABLE + 1))

typedef enum {
    HT_RULE_LINE_FUNCTION, /* fun: */
    HT_RULE_LINE_MODULE,   /* obj: */
    HT_RULE_LINE_SOURCE,   /* src: */
    HT_RULE_LINE_ANY,      /* ... */
} HtRuleLineKind;

typedef struct {
    HtRuleLineKind kind;
    char *pattern;
    uint32_t line; /* of the source; 0 for any */
} HtRuleLine;

typedef enum {
    HT_RULE_GIVEN,    /* in a file of the user's */
    HT_RULE_EMBEDDED, /* in a program's __lsan_default_suppressions */
    HT_RULE_DEFAULT,  /* in data/default.supp */
} HtRuleSource;

typedef struct {
    char *name; /* a valgrind rule's name, or the whole line "leak:PATTERN" */
    HtRuleSource source;
    char *file; /* a path, or words for the other sources */
    uint32_t line;

    const char *pattern; /* LeakSanitizer's; NULL for a valgrind rule, which has the rest */
    GArray *lines;       /* of HtRuleLine, from the allocator outward */
    unsigned kinds;      /* a bit for each HtLeakKind, or that of HT_RULE_FOR_FREES */
} HtSuppressionRule;

typedef struct {
    GPtrArray *rules; /* of HtSuppressionRule, in the order that they were added */
} HtSuppressions;

HtSuppressions *ht_suppressions_new(void);
/* The rules of those files, or NULL if one is malformed. `paths` is NULL-ended, or NULL. */
HtSuppressions *ht_suppressions_load(const char *const *paths, GError **error);
HtSuppressions *ht_suppressions_ref(HtSuppressions *suppressions);
void ht_suppressions_unref(HtSuppressions *suppressions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtSuppressions, ht_suppressions_unref)

/* Each adds all the rules or, if a line is malformed, none: the error names file and line. */
bool ht_suppressions_add_file(HtSuppressions *suppressions, const char *path, GError **error);
bool ht_suppressions_add_text(HtSuppressions *suppressions, const char *text, const char *file,
                              HtRuleSource source, GError **error);

/* As heaptrack_print does, passes over what is malformed, and adds a sentence about it to
 * `warnings`. Fails only if the file cannot be read. */
bool ht_suppressions_add_file_leniently(HtSuppressions *suppressions, const char *path,
                                        GPtrArray *warnings, GError **error);

/* The text of a suppression file, refused if it is not text. */
char *ht_suppressions_read(const char *path, GError **error);

/* A likely slip that keeps the rule from matching, in words; or NULL. */
const char *ht_rule_hint(const HtSuppressionRule *rule);
