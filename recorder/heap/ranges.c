#include "recorder/heap/ranges.h"

#include "profile/base/bisect.h"
#include "profile/base/compare.h"

#include <unistd.h>

#define AT(ranges, index) (&g_array_index(ranges, HtRange, index))

GArray *ht_ranges_new(void)
{
    return g_array_new(false, false, sizeof(HtRange));
}

void ht_ranges_append(GArray *ranges, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_vals(ranges, &(HtRange){start, end}, 1);
}

static int compare_starts(const void *a, const void *b)
{
    const HtRange *left = a, *right = b;
    return HT_COMPARE(left->start, right->start);
}

void ht_ranges_sort(GArray *ranges)
{
    for (size_t i = 1; i < ranges->len; i++) {
        if (AT(ranges, i - 1)->start > AT(ranges, i)->start) {
            g_array_sort(ranges, compare_starts);
            return;
        }
    }
}

void ht_ranges_tidy(GArray *ranges)
{
    ht_ranges_sort(ranges);
    unsigned count = 0;
    for (size_t i = 0; i < ranges->len; i++) {
        if (count && AT(ranges, i)->start <= AT(ranges, count - 1)->end)
            AT(ranges, count - 1)->end = MAX(AT(ranges, count - 1)->end, AT(ranges, i)->end);
        else
            *AT(ranges, count++) = *AT(ranges, i);
    }
    g_array_set_size(ranges, count);
}

size_t ht_ranges_seek(const GArray *ranges, uint64_t address)
{
    return HT_BISECT(i, 0, ranges->len, AT(ranges, i)->end <= address);
}

const HtRange *ht_ranges_find(const GArray *ranges, uint64_t address)
{
    size_t index = ht_ranges_seek(ranges, address);
    return index < ranges->len && AT(ranges, index)->start <= address ? AT(ranges, index) : NULL;
}

bool ht_ranges_overlap(const GArray *ranges, HtRange range)
{
    size_t index = ht_ranges_seek(ranges, range.start);
    return index < ranges->len && AT(ranges, index)->start < range.end;
}

/* Takes out the ranges that overlap [start, end). Returns their hull, empty if there are none, and
 * sets `index` to where they were. */
static HtRange take_overlapping(GArray *ranges, uint64_t start, uint64_t end, unsigned *index)
{
    unsigned first = (unsigned)ht_ranges_seek(ranges, start), after = first;
    while (after < ranges->len && AT(ranges, after)->start < end)
        after++;
    *index = first;
    if (first == after)
        return (HtRange){0};
    HtRange hull = {AT(ranges, first)->start, AT(ranges, after - 1)->end};
    g_array_remove_range(ranges, first, after - first);
    return hull;
}

static void insert(GArray *ranges, unsigned index, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_insert_vals(ranges, index, &(HtRange){start, end}, 1);
}

void ht_ranges_add(GArray *ranges, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    unsigned index;
    HtRange hull = take_overlapping(ranges, start ? start - 1 : 0, end + 1, &index);
    insert(ranges, index, hull.end ? MIN(hull.start, start) : start, MAX(hull.end, end));
}

bool ht_ranges_remove(GArray *ranges, uint64_t start, uint64_t end)
{
    unsigned index;
    HtRange hull = start < end ? take_overlapping(ranges, start, end, &index) : (HtRange){0};
    if (!hull.end)
        return false;
    insert(ranges, index, end, hull.end);
    insert(ranges, index, hull.start, start);
    return true;
}

GArray *ht_ranges_subtract(const GArray *ranges, const GArray *taken)
{
    GArray *rest = ht_ranges_new();
    for (size_t i = 0; i < ranges->len; i++) {
        HtRange range = *AT(ranges, i);
        for (size_t next = ht_ranges_seek(taken, range.start);
             next < taken->len && AT(taken, next)->start < range.end; next++) {
            ht_ranges_append(rest, range.start, AT(taken, next)->start);
            range.start = AT(taken, next)->end;
        }
        ht_ranges_append(rest, range.start, range.end);
    }
    return rest;
}

uint64_t ht_page_end(uint64_t start, uint64_t length)
{
    uint64_t page = (uint64_t)getpagesize();
    return (start + length + page - 1) & -page;
}
