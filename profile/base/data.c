#include "profile/base/data.h"

#include "data/resources.h"

const char *ht_data_text(const char *name)
{
    g_autofree char *path = g_strconcat("/heaptrack-c/", name, NULL);
    g_autoptr(GBytes) bytes = g_resource_lookup_data(ht_data_get_resource(), path, 0, NULL);
    /* An uncompressed resource points into the program's image, and ends with a zero byte. */
    return g_bytes_get_data(bytes, NULL);
}

GStrv ht_data_lines(const char *name)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit(ht_data_text(name), "\n", -1);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && **line != '#')
            g_strv_builder_add(kept, *line);
    }
    return g_strv_builder_end(kept);
}
