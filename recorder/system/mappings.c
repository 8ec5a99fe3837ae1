#include "recorder/system/mappings.h"

#include "profile/base/bisect.h"
#include "recorder/system/procfs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void clear_mapping(void *mapping)
{
    g_free(((HtMapping *)mapping)->path);
}

static char *skip_field(char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

GArray *ht_proc_mappings(int file)
{
    GArray *mappings = g_array_new(false, false, sizeof(HtMapping));
    g_array_set_clear_func(mappings, clear_mapping);
    g_autoptr(GString) text = ht_proc_read_file(file);
    /* start-end permissions offset device inode path */
    for (char *rest = text->str, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *permissions = skip_field(line), *offset = skip_field(permissions);
        char *inode = skip_field(skip_field(offset));
        if (!*inode)
            continue;
        HtMapping mapping = {
            .start = strtoull(line, &line, 16),
            .offset = strtoull(offset, NULL, 16),
            .inode = strtoull(inode, NULL, 10),
            .readable = permissions[0] == 'r',
            .writable = permissions[1] == 'w',
            .executable = permissions[2] == 'x',
            .path = g_strdup(skip_field(inode)),
        };
        mapping.deleted = ht_proc_cut_deleted_mark(mapping.path);
        mapping.end = strtoull(line + 1, NULL, 16);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}

GArray *ht_proc_read_mappings(int pid)
{
    int file = ht_proc_open(pid, "maps");
    GArray *mappings = ht_proc_mappings(file);
    if (file >= 0)
        close(file);
    return mappings;
}

const HtMapping *ht_mapping_at(const GArray *mappings, uint64_t address)
{
    const HtMapping *all = (const HtMapping *)mappings->data;
    size_t index = HT_BISECT(i, 0, mappings->len, all[i].end <= address);
    return index < mappings->len && all[index].start <= address ? &all[index] : NULL;
}

int ht_proc_open_mapped(int pid, const HtMapping *mapping)
{
    g_autofree char *rooted = g_strconcat("root", mapping->path, NULL);
    g_autofree char *mapped =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    int file = ht_proc_open(pid, mapped); /* which only root may */
    return file >= 0 || mapping->deleted ? file : ht_proc_open(pid, rooted);
}

bool ht_mapping_begins_module(const GArray *mappings, size_t index)
{
    const HtMapping *first = &g_array_index(mappings, HtMapping, index);
    if (!first->inode || first->offset || !first->readable)
        return false;
    for (size_t i = index; i < mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(mappings, HtMapping, i);
        if (mapping->inode && (mapping->inode != first->inode ||
                               (i > index && !mapping->offset && !mapping->executable)))
            break;
        if (mapping->inode && mapping->executable)
            return true;
    }
    return false;
}
