/* The running costs of every origin, and the tables that come from them: `origins`,
 * `origin_costs`, `checkpoints` and `slices`.
 *
 * What an origin held at the peak, at the last checkpoint and at the last slice is saved lazily:
 * each account knows the position of its last change, and the first change after such a moment
 * saves the old value. So an event costs one cache line, and a new peak costs nothing. */
#pragma once

#include "profile/format/format.h"
#include "profile/write/store.h"

typedef struct {
    uint64_t allocations, allocated, temporary;
    uint64_t live, blocks;      /* they keep their values when the process ends */
    uint64_t peak, peak_blocks; /* valid if `changed` lies after the peak */
    uint64_t changed;           /* the position after its last event */
} HtAccount;

typedef struct {
    uint32_t thread, stack;
    uint32_t earlier; /* the origin before it in the same process */
    bool ended;
} HtOrigin;

/* The accounts that changed since some position, with their values as they were then. */
typedef struct {
    uint64_t position, chunks;
    uint32_t origin_count; /* newer origins are not listed: they began at zero */
    GArray *saved;
} HtSince;

typedef struct {
    HtAccount *accounts; /* by origin */
    HtOrigin *origins;
    size_t account_capacity, origin_capacity;
    uint32_t count, written;
    uint64_t peak_position; /* the caller's to set */
    uint64_t watched;       /* the later of the two watches' positions */
    HtSince checkpoint, slice;
} HtLedger;

void ht_ledger_init(HtLedger *ledger);
void ht_ledger_clear(HtLedger *ledger);

/* `earlier` is the last origin of the same process, or 0. */
uint32_t ht_ledger_add_origin(HtLedger *ledger, uint32_t thread, uint32_t stack, uint32_t earlier);

void ht_ledger_save(HtLedger *ledger, uint32_t origin);

/* Returns the account, for the change of the event that ends at `position`. */
static inline HtAccount *ht_ledger_change(HtLedger *ledger, uint32_t origin, uint64_t position)
{
    HtAccount *account = &ledger->accounts[origin];
    if (G_UNLIKELY(account->changed <= ledger->watched))
        ht_ledger_save(ledger, origin);
    bool since_peak = account->changed > ledger->peak_position;
    account->peak = since_peak ? account->peak : account->live;
    account->peak_blocks = since_peak ? account->peak_blocks : account->blocks;
    account->changed = position;
    return account;
}

/* Takes the blocks of `last_origin` and all earlier origins of its process out of the heap. */
void ht_ledger_end_process(HtLedger *ledger, uint32_t last_origin, uint64_t position);

void ht_ledger_get_counters(const HtLedger *ledger, uint32_t origin,
                            uint64_t counters[HT_COUNTER_COUNT]);

/* Writes the origins that are new since the last call. */
void ht_ledger_write_origins(HtLedger *ledger, HtStore *store);
void ht_ledger_write_checkpoint_if_due(HtLedger *ledger, HtStore *store, uint64_t position);
void ht_ledger_write_slice(HtLedger *ledger, HtStore *store, uint64_t position, uint64_t time);
void ht_ledger_write_costs(const HtLedger *ledger, HtStore *store);
