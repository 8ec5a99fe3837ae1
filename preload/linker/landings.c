#include "preload/linker/landings.h"

#include "preload/linker/trampolines.h"

#include <string.h>

enum {
    BREAKPOINT = 0xcc,
    FIRST_REACH_BITS = 20,
    LAST_REACH_BITS = 30,
    JUMP_REACH_BITS = 31,
    NEAR_TRIES = 64,
    TRIES = 128,
};

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)HT_PAGE;
}

static bool spans_pages(uintptr_t landing)
{
    return page_of(landing) != page_of(landing + HT_JUMP_SIZE - 1);
}

void ht_landing_free(void *landing)
{
    char *page = (char *)page_of((uintptr_t)landing);
    ht_trampolines_unmap(page);
    if (spans_pages((uintptr_t)landing))
        ht_trampolines_unmap(page + HT_PAGE);
}

static bool build(uintptr_t landing, const HtPatch *patch, uintptr_t trampoline)
{
    int64_t onward = (int64_t)(trampoline - landing - HT_JUMP_SIZE);
    char *page = onward == (int32_t)onward ? ht_trampolines_map_at(page_of(landing)) : NULL;
    if (!page)
        return false;
    if (spans_pages(landing) && !ht_trampolines_map_at((uintptr_t)page + HT_PAGE)) {
        ht_trampolines_unmap(page);
        return false;
    }
    *(uint8_t *)landing = patch->bytes[0];
    memcpy((uint8_t *)landing + 1, &(int32_t){(int32_t)onward}, sizeof(int32_t));
    if (ht_trampolines_seal(page) && (!spans_pages(landing) || ht_trampolines_seal(page + HT_PAGE)))
        return true;
    ht_landing_free((void *)landing);
    return false;
}

/* Below the module, because the executable's heap grows above it. The tries are scattered, so that
 * a module's many entries do not all ask for the same pages. The later ones go as far as a jump
 * does: mimalloc 3, for one, reserves the gigabyte below itself. */
static int32_t choose_distance(const uint8_t *resume, uintptr_t from, uintptr_t module,
                               unsigned attempt)
{
    unsigned bits = attempt < NEAR_TRIES
                        ? FIRST_REACH_BITS + attempt % (LAST_REACH_BITS - FIRST_REACH_BITS + 1)
                        : JUMP_REACH_BITS;
    uint64_t below = (from + attempt) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
    if (module > HT_LOWEST_CODE)
        below %= module - HT_LOWEST_CODE;
    int32_t distance = (int32_t)(module - HT_JUMP_SIZE - below - from);
    for (size_t i = 1; i < HT_JUMP_SIZE; i++) {
        if (resume[i])
            ((uint8_t *)&distance)[i - 1] = BREAKPOINT;
    }
    return distance;
}

static void *land(const HtPatchPlan *plan, size_t lead_size, uintptr_t module, HtPatch *patch)
{
    int32_t distance;
    memcpy(&distance, patch->bytes + 1, sizeof distance);
    uintptr_t trampoline = patch->address + HT_JUMP_SIZE + (uintptr_t)distance;
    uintptr_t from = patch->address + lead_size + HT_JUMP_SIZE;
    for (unsigned attempt = 0; attempt < TRIES; attempt++) {
        distance = choose_distance(plan->resume + lead_size, from, module, attempt);
        uintptr_t landing = from + (uintptr_t)distance;
        if (landing < module && build(landing, patch, trampoline)) {
            patch->bytes[lead_size] = patch->bytes[0];
            memcpy(patch->bytes + lead_size + 1, &distance, sizeof distance);
            memcpy(patch->bytes, plan->lead, lead_size);
            patch->size = (uint8_t)(lead_size + HT_JUMP_SIZE);
            return (void *)landing;
        }
    }
    return NULL;
}

bool ht_landing_new(const HtPatchPlan *plan, uintptr_t module, HtPatch *patch, void **landing)
{
    *landing = NULL;
    if (memcmp(plan->resume, (uint8_t[HT_JUMP_SIZE]){0}, HT_JUMP_SIZE) == 0)
        return true;
    /* The lead comes second, as the entry's unwind table is wrong for a thread that is in it. */
    *landing = land(plan, 0, module, patch);
    if (!*landing && plan->lead_size)
        *landing = land(plan, plan->lead_size, module, patch);
    return *landing;
}
