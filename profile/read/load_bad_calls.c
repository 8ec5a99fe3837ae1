/* Loads the bad frees and the failed allocations. */
#include "profile/read/private.h"

bool ht_load_bad_calls(HtLoader *loader, GError **error)
{
    HtRecording *recording = loader->recording;
    if (!ht_database_has_table(loader->database, "bad_calls"))
        return true;
    g_auto(HtRows) rows = ht_rows_select(
        loader->database, loader->cancellable,
        "kind, pointer, origin, block_origin, first_origin, whole, count, size, offset, test",
        "bad_calls", "ORDER BY id");
    GArray *calls = g_array_new(false, false, sizeof(HtBadCall));
    while (ht_rows_next(&rows)) {
        HtBadCall call = {0};
        call.kind = HT_ROWS_KIND(&rows, ht_bad_kind_name, HT_BAD_KIND_COUNT);
        call.pointer = HT_ROWS_KIND(&rows, ht_pointer_kind_name, HT_POINTER_KIND_COUNT);
        ht_rows_require(&rows, (call.kind == HT_BAD_INVALID) == (call.pointer != HT_POINTER_NONE),
                        "a kind is unknown");
        call.origin = ht_rows_id(&rows, recording->origin_count);
        call.block_origin = (uint32_t)ht_rows_at_most(&rows, recording->origin_count);
        call.first_origin = (uint32_t)ht_rows_at_most(&rows, recording->origin_count);
        call.whole = ht_rows_at_most(&rows, 1);
        call.count = ht_rows_number(&rows);
        call.size = ht_rows_bits(&rows);
        call.offset = ht_rows_number(&rows);
        call.test = (uint32_t)ht_rows_at_most(&rows, recording->test_count);
        g_array_append_val(calls, call);
    }
    recording->bad_calls = ht_loader_keep_list(loader, calls, &recording->bad_call_count);
    return ht_rows_finish(&rows, error);
}
