#include "profile/advice/traits.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/analysis/sites.h"

typedef enum {
    UNTESTED,
    PLAIN,
    ALLOCATOR,
    GROWER,
    INTERNAL, /* its caller can neither reserve nor reuse what it allocates */
} Role;

/* Patterns for short names, in libstdc++ and libc++. */
static const struct {
    const char *pattern;
    Role role;
} known[] = {
    {"std::*vector<>::_M_realloc_*", GROWER},
    {"std::*vector<>::_M_default_append", GROWER},
    {"std::*vector<>::_M_range_insert", GROWER},
    {"std::*vector<>::_M_fill_insert", GROWER},
    {"std::*vector<>::_M_insert_aux", GROWER},
    {"std::*vector<>::__*_slow_path", GROWER},
    {"std::*vector<>::__append", GROWER},
    {"std::*string*::_M_mutate", GROWER},
    {"std::*string*::__grow_by*", GROWER},

    {"__cxa_allocate_exception", INTERNAL},
    {"*printf*", INTERNAL},
    {"_IO_str_overflow", INTERNAL},
    {"_obstack_*", INTERNAL},
    {"std::*stream*", INTERNAL},
    {"std::*stringbuf*", INTERNAL},
    {"std::*filebuf*", INTERNAL},
    {"std::*regex*", INTERNAL},
    {"std::*locale*", INTERNAL},
    {"std::*filesystem::*", INTERNAL},
    {"std::*deque<>::*", INTERNAL},
    {"std::*stable_*", INTERNAL},
    {"std::*inplace_merge*", INTERNAL},
    {"std::*thread::*", INTERNAL},
    {"std::*_error::*", INTERNAL},

    {"operator new*", ALLOCATOR},
    {"*alloc", ALLOCATOR},
    {"*allocate*", ALLOCATOR},
    {"std::*::_M_create", ALLOCATOR},
    {"std::*::__split_buffer", ALLOCATOR},
};

static Role role_of(const HtRecording *recording, uint32_t function)
{
    const char *name = ht_function_short_name(recording, function);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (ht_pattern_matches(known[i].pattern, name))
            return known[i].role;
    }
    return PLAIN;
}

HtOriginTraits ht_origin_traits(const HtRecording *recording, uint32_t origin, uint32_t line,
                                uint8_t *roles)
{
    static const char *const reallocators[] = {"realloc", "reallocarray", "rallocx", "xallocx",
                                               NULL};
    HtOriginTraits traits = {recording->origins[origin].thread, line};
    if (!line)
        return traits;
    uint32_t stack = recording->origins[origin].stack;
    const char *allocator = ht_stack_location(recording, stack)->allocator;
    traits.reallocates = allocator && g_strv_contains(reallocators, allocator);

    /* A grower also copies elements, and what those allocate is not its buffer. */
    bool direct = true;
    HtCursor site = ht_origin_site_cursor(recording, origin);
    for (HtCursor at = ht_cursor_at(recording, stack); !ht_cursor_equal(at, site);
         ht_cursor_step(recording, &at)) {
        uint32_t function = recording->frames[at.frame].function;
        if (roles[function] == UNTESTED)
            roles[function] = role_of(recording, function);
        if (roles[function] == INTERNAL)
            return (HtOriginTraits){traits.thread};
        if (roles[function] == GROWER && direct)
            traits.grower = function;
        direct &= roles[function] == ALLOCATOR;
    }
    return traits;
}
