#include "recorder/attach/signal_frames.h"

#include "recorder/system/mappings.h"

enum {
    LARGEST_STACK = 8 << 20
};

GArray *ht_find_signal_frames(HtMemory *memory, const GArray *mappings, uint64_t stack_pointer)
{
    HtSignalSearch search = {memory, g_array_new(false, false, sizeof(HtSignalFrame))};
    uint64_t top = stack_pointer & -sizeof top;
    const HtMapping *stack = ht_mapping_at(mappings, top);
    ht_memory_forget(memory);
    if (stack)
        memory->visit(memory, top, MIN(stack->end, top + LARGEST_STACK), ht_match_signal_frames,
                      &search);
    return search.frames;
}
