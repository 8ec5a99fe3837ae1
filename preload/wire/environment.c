#include "preload/wire/environment.h"

#include "preload/wire/protocol.h"

#include <string.h>

#define PRELOAD "LD_PRELOAD"
#define SEPARATORS ": "

enum {
    ADDED_POINTERS = 3, /* two variables, and the end */
};

static const char *value_if_named(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *ht_environment_get(char *const *environment, const char *name)
{
    /* The last one counts, as it does for the loader. */
    const char *value = NULL;
    for (; environment && *environment; environment++)
        value = value_if_named(*environment, name) ?: value;
    return value;
}

bool ht_environment_preloads(char *const *environment, const char *library)
{
    const char *list = ht_environment_get(environment, PRELOAD) ?: "";
    size_t length = strcspn(list, SEPARATORS);
    return length == strlen(library) && memcmp(list, library, length) == 0;
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t ht_environment_room(char *const *environment, const char *library)
{
    size_t text = sizeof PRELOAD "=:" + strlen(library) +
                  strlen(ht_environment_get(environment, PRELOAD) ?: "");
    return count_entries(environment) + ADDED_POINTERS + text / sizeof(char *) + 1;
}

/* True for another installation's copy too: two of them would count each call twice. */
static bool is_ours(const char *item, size_t length, const char *library)
{
    size_t name = strlen(HT_LIBRARY_NAME);
    return (length == strlen(library) && memcmp(item, library, length) == 0) ||
           (length >= name && memcmp(item + length - name, HT_LIBRARY_NAME, name) == 0);
}

/* Returns false if the list comes out empty. */
static bool write_preload(char *text, const char *old_list, const char *library, bool with_library)
{
    char *start = stpcpy(text, PRELOAD "=");
    char *out = with_library ? stpcpy(start, library) : start;
    for (const char *item = old_list; *(item += strspn(item, SEPARATORS));) {
        size_t length = strcspn(item, SEPARATORS);
        if (!is_ours(item, length, library)) {
            if (out != start)
                *out++ = ':';
            out = mempcpy(out, item, length);
        }
        item += length;
    }
    *out = '\0';
    return out != start;
}

char **ht_environment_rewrite(char *const *environment, const char *library, const char *setting,
                              char **room)
{
    size_t count = count_entries(environment);
    char **out = room;
    for (size_t i = 0; i < count; i++) {
        if (!value_if_named(environment[i], PRELOAD) &&
            !value_if_named(environment[i], HT_VARIABLE))
            *out++ = environment[i];
    }
    char *text = (char *)(room + count + ADDED_POINTERS);
    if (write_preload(text, ht_environment_get(environment, PRELOAD) ?: "", library, setting))
        *out++ = text;
    if (setting)
        *out++ = (char *)setting;
    *out = NULL;
    return room;
}
