#include "profile/import/live_blocks.h"

#include "profile/base/pages.h"

size_t ht_live_blocks_push(HtLiveBlocks *blocks, uint32_t *list, uint64_t number)
{
    if (*list) {
        HtBlockRun *top = &blocks->runs[*list];
        uint64_t step = number - top->last;
        if (top->count == 1 ? step <= UINT32_MAX : step == top->step && top->count < UINT32_MAX) {
            *top = (HtBlockRun){number, (uint32_t)step, top->count + 1, top->below};
            return 0;
        }
    }
    uint32_t id = blocks->unused;
    size_t added = id ? 0 : sizeof(HtBlockRun);
    if (id) {
        blocks->unused = blocks->runs[id].below;
    } else {
        id = ++blocks->count;
        HT_PAGES_RESERVE(blocks->runs, blocks->capacity, id);
    }
    blocks->runs[id] = (HtBlockRun){.last = number, .count = 1, .below = *list};
    *list = id;
    return added;
}

uint64_t ht_live_blocks_pop(HtLiveBlocks *blocks, uint32_t *list)
{
    uint32_t id = *list;
    HtBlockRun *top = &blocks->runs[id];
    uint64_t number = top->last;
    top->last -= top->step;
    if (--top->count == 0) {
        *list = top->below;
        top->below = blocks->unused;
        blocks->unused = id;
    }
    return number;
}

void ht_live_blocks_clear(HtLiveBlocks *blocks)
{
    ht_pages_free(blocks->runs, blocks->capacity * sizeof *blocks->runs);
}
