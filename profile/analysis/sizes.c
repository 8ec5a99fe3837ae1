#include "profile/analysis/sizes.h"

#include "profile/base/compare.h"
#include "profile/base/error.h"
#include "profile/read/log.h"

static int compare_sizes(const void *a, const void *b)
{
    const HtSizeCount *left = a, *right = b;
    return HT_COMPARE(left->size, right->size);
}

static void count_size(GArray *counts, GHashTable *numbers, uint64_t size, uint64_t blocks)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(size)));
    if (!number) {
        number = g_array_append_val(counts, (HtSizeCount){size})->len;
        g_hash_table_insert(numbers, GSIZE_TO_POINTER(size), GUINT_TO_POINTER(number));
    }
    g_array_index(counts, HtSizeCount, number - 1).count += blocks;
}

GArray *ht_count_sizes(const HtRecording *recording, GError **error)
{
    if (!ht_recording_require_blocks(recording, error))
        return NULL;
    g_autoptr(HtLog) log = ht_log_open(recording, NULL, error);
    if (!log)
        return NULL;
    if (!ht_kept_is_all(ht_log_kept(log))) {
        g_set_error(error, HT_ERROR, HT_ERROR_GONE,
                    "the sizes of the early blocks of %s were dropped to meet --max-file-size; "
                    "'heaptrack-c report --histogram --from %s' has the later ones",
                    recording->path, ht_kept_format_from(ht_log_kept(log), &recording->run).text);
        return NULL;
    }
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(HtSizeCount));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    ht_log_seek(log, 0, recording->run.events);
    for (HtEventBatch batch; ht_log_read(log, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            if (batch.events[i].kind == HT_EVENT_ALLOCATE)
                count_size(counts, numbers, batch.events[i].size,
                           ht_event_weight(&batch.events[i], recording->run.weighing).blocks);
        }
    }
    g_array_sort(counts, compare_sizes);
    return ht_log_finish(log, error) ? g_steal_pointer(&counts) : NULL;
}
