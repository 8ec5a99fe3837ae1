#include "profile/costs/leftovers.h"

static bool may_have_any(const HtScope *scope)
{
    const HtRecording *recording = scope->recording;
    for (uint32_t i = 0; i < recording->leftover_count; i++) {
        uint32_t origin = recording->leftovers[i].origin;
        if (scope->origins[origin] &&
            recording->processes[ht_origin_process(recording, origin)].start_time <= scope->to_time)
            return true;
    }
    return false;
}

bool ht_leftovers_are_known(const HtScope *scope)
{
    return scope->to >= ht_kept_log_start(ht_log_kept(scope->log))->position ||
           !may_have_any(scope);
}

static void add(HtCostValues values, uint32_t origin, uint64_t bytes, uint64_t blocks)
{
    ht_values_add(values, HT_COST_UNFREED, origin, bytes);
    ht_values_add(values, HT_COST_UNFREED_BLOCKS, origin, blocks);
}

/* `sign` is 1, or -1 wrapped around. */
static void add_events(HtScope *scope, uint64_t from, uint64_t to, uint64_t sign,
                       HtCostValues values)
{
    uint64_t first_number = ht_log_state_at(scope->log, scope->from).allocations;
    ht_log_seek(scope->log, from, to);
    for (HtEventBatch batch; ht_log_read(scope->log, &batch);) {
        for (const HtEvent *event = batch.events; event < batch.events + batch.count; event++) {
            if (event->kind != HT_EVENT_LEFTOVER || event->number < first_number ||
                !ht_size_range_holds(scope->sizes, event->size))
                continue;
            HtWeight weight = ht_event_weight(event, scope->recording->run.weighing);
            add(values, event->origin, sign * weight.bytes, sign * weight.blocks);
        }
    }
}

bool ht_leftovers_add_to_unfreed(HtScope *scope, HtCostValues values, GError **error)
{
    const HtRecording *recording = scope->recording;
    if (!may_have_any(scope))
        return true;
    if (scope->from || !ht_size_range_is_all(scope->sizes)) {
        add_events(scope, scope->from, scope->to, 1, values);
    } else {
        for (uint32_t i = 0; i < recording->leftover_count; i++) {
            const HtLeftover *leftover = &recording->leftovers[i];
            add(values, leftover->origin, leftover->bytes, leftover->blocks);
        }
        add_events(scope, scope->to, recording->run.events, UINT64_MAX, values);
    }
    return ht_log_finish(scope->log, error);
}
