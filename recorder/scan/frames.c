#include "recorder/scan/frames.h"

#include "preload/wire/records.h"
#include "recorder/scan/calls.h"
#include "recorder/scan/idle_calls.h"
#include "recorder/scan/roots.h"
#include "recorder/stacks/code_map.h"
#include "recorder/symbols/frame_table.h"

enum {
    WORD = sizeof(uint64_t),
    MAX_FRAMES = 4096,
    ENTRY_FRAME = 128, /* how far below the top of a stack the first call is made */
    LARGEST_GUESSED_FRAME = 1 << 16,
};

typedef struct {
    uint64_t return_address; /* or just past the instruction that was interrupted */
    uint64_t start, end;     /* on the stack; `end` is 0 for the last one */
    const HtLoadedModule *module;
    HtFrameLayout layout;
} Frame;

/* Generated code has no tables, but mostly keeps a frame pointer. */
static bool follow_frame_pointer(HtMemory *memory, HtRegisters *registers)
{
    uint64_t *values = registers->values, base = values[HT_REGISTER_FP], saved[2];
    if (base - values[HT_REGISTER_SP] > LARGEST_GUESSED_FRAME || base % WORD ||
        !memory->read(memory, base, saved, sizeof saved))
        return false;
    values[HT_REGISTER_FP] = saved[0];
    values[HT_REGISTER_PC] = ht_without_signature(saved[1]);
    values[HT_REGISTER_SP] = base + sizeof saved;
    return true;
}

/* A call through a null pointer leaves nothing but its return address. */
static bool undo_null_call(HtMemory *memory, HtRegisters *registers)
{
    return registers->values[HT_REGISTER_PC] < HT_SMALLEST_PAGE && ht_calls_undo(memory, registers);
}

static bool follow_table(HtMemory *memory, Frame *frame, HtRegisters *registers)
{
    return ht_frame_table_step(ht_module_frames(frame->module->module),
                               frame->return_address - 1 - frame->module->base, memory, registers,
                               &frame->layout);
}

/* With a link register, the record that a frame pointer leads to may lie anywhere in its frame, so
 * it gives too low a stack pointer. The caller's own record tells by how much. */
static void correct_guess(HtMemory *memory, Frame *frame, HtRegisters *registers)
{
    HtRegisters trial = *registers;
    follow_table(memory, frame, &trial);
    uint64_t place = frame->layout.saved_at[HT_REGISTER_FP];
    uint64_t shortfall = registers->values[HT_REGISTER_FP] - place;
    if (place && shortfall <= LARGEST_GUESSED_FRAME)
        frame->start = registers->values[HT_REGISTER_SP] += shortfall;
}

/* Returns an array of Frame, innermost first. */
static GArray *walk(const HtProcessView *view, const HtStoppedThread *thread)
{
    GArray *frames = g_array_new(false, false, sizeof(Frame));
    HtRegisters registers = thread->registers;
    bool is_guessed = false;
    for (bool made_call = undo_null_call(view->memory, &registers), more = true;
         more && frames->len < MAX_FRAMES;) {
        uint64_t address = registers.values[HT_REGISTER_PC] - made_call;
        Frame frame = {address + 1, registers.values[HT_REGISTER_SP],
                       .module = ht_loaded_find(view->modules, address)};
        bool has_table = frame.module && ht_module_file(frame.module->module)->file >= 0;
        if (HT_HAS_LINK_REGISTER && has_table && is_guessed)
            correct_guess(view->memory, &frame, &registers);
        more = ht_calls_undo_signal(view->memory, &registers, &frame.layout) ||
               (has_table ? follow_table(view->memory, &frame, &registers)
                          : follow_frame_pointer(view->memory, &registers));
        is_guessed = !has_table && !frame.layout.is_signal_frame;
        frame.end = more ? registers.values[HT_REGISTER_SP] : 0;
        made_call = !frame.layout.is_signal_frame;
        more &= registers.values[HT_REGISTER_PC] != 0;
        g_array_append_val(frames, frame);
    }
    return frames;
}

static bool has_role(const Frame *frame, unsigned roles)
{
    return frame->module && frame->module->roles & roles && frame->start <= frame->end &&
           !frame->layout.is_signal_frame;
}

static const char *name_if_idle(const HtProcessView *view, const GArray *frames, size_t index)
{
    const Frame *frame = &g_array_index(frames, Frame, index);
    if (!has_role(frame, HT_ROLE_LIBC | HT_ROLE_PRELOAD))
        return NULL;
    const char *name = ht_idle_call_at(view, frame->return_address - 1);
    return name || index + 1 == frames->len ? name
                                            : ht_idle_call_before(view, frame[1].return_address);
}

/* Of the frames of libc and ours from `first` on, returns the end of those that keep nothing. They
 * reach out to the last idle call, and the hook that has called that. */
static size_t end_of_empty_frames(const HtProcessView *view, const GArray *frames, size_t first,
                                  bool begins_with_request)
{
    size_t end = first;
    bool is_reading = false;
    for (size_t i = first; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        if (!has_role(frame, HT_ROLE_LIBC | HT_ROLE_PRELOAD))
            break;
        bool continues = end == i && (end > first || begins_with_request);
        const char *name = name_if_idle(view, frames, i);
        is_reading |= g_strcmp0(name, "read") == 0;
        bool is_idle = name && (is_reading || !ht_idle_call_reads_stream(name));
        if (is_idle || (continues && has_role(frame, HT_ROLE_PRELOAD)))
            end = i + 1;
    }
    return end;
}

static void keep_only_registers(const HtProcessView *view, const Frame *frame, GArray *dead,
                                GArray *values)
{
    ht_ranges_append(dead, frame->start, frame->end);
    for (size_t number = 0; number < HT_REGISTER_COUNT; number++) {
        uint64_t value, place = frame->layout.saved_at[number];
        if (place && view->memory->read(view->memory, place, &value, sizeof value))
            g_array_append_val(values, value);
    }
}

/* Returns whether the innermost frame is among the empty ones. */
static bool sort_out_frames(const HtProcessView *view, const GArray *frames, bool has_asked,
                            GArray *dead, GArray *values)
{
    bool begins_empty = false;
    for (size_t i = 0; i < frames->len; i++) {
        size_t end = end_of_empty_frames(view, frames, i, i == 0 && has_asked);
        begins_empty |= i == 0 && end > 0;
        for (; i < end; i++)
            keep_only_registers(view, &g_array_index(frames, Frame, i), dead, values);
        while (i < frames->len &&
               has_role(&g_array_index(frames, Frame, i), HT_ROLE_LIBC | HT_ROLE_PRELOAD))
            i++;
    }
    return begins_empty;
}

/* Whether the frames fill the thread's own stack from the stack pointer to the top. If not, it may
 * run a coroutine or a handler, even on a stack within its own, above frames that are suspended. */
static bool reaches_top(const GArray *frames, HtRange own)
{
    for (size_t i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        if (frame->start < own.start || frame->start > own.end)
            return false;
        if (own.end - frame->start <= ENTRY_FRAME)
            return true;
        if (frame->end < frame->start)
            return false;
    }
    return frames->len == MAX_FRAMES;
}

/* The frames in which libc calls main or a thread's start routine have a jump buffer that is only
 * partly written. The rest still shows what constructors or an earlier thread left there. */
static void empty_starting_frames(const HtProcessView *view, const GArray *frames, HtRange own,
                                  GArray *dead, GArray *values)
{
    const Frame *outermost = &g_array_index(frames, Frame, frames->len - 1);
    if (own.end - outermost->start > ENTRY_FRAME)
        return;
    /* start_thread after clone; __libc_start_main and its helper after the program's _start */
    size_t count = own.end == view->layout->initial_stack ? 2 : 1;
    for (size_t i = 1; i <= count && i + 1 < frames->len && has_role(outermost - i, HT_ROLE_LIBC);
         i++)
        keep_only_registers(view, outermost - i, dead, values);
}

static void append_words(G_GNUC_UNUSED uint64_t address, const uint64_t *words, size_t count,
                         void *values)
{
    g_array_append_vals(values, words, (unsigned)count);
}

static bool is_emptied(const GArray *dead, size_t first, const Frame *frame)
{
    while (first < dead->len && g_array_index(dead, HtRange, first).start != frame->start)
        first++;
    return first < dead->len;
}

/* The signal stacks of --cpu are our memory, and no roots. But a handler of the program's may be
 * running there, and a signal's frame has the registers of what it has interrupted. */
static void keep_handlers_frames(const HtProcessView *view, const GArray *frames, HtRange own,
                                 const GArray *dead, size_t first_dead, GArray *values)
{
    g_autoptr(GArray) ours = NULL;
    for (size_t i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        if ((frame->start >= own.start && frame->start <= own.end) ||
            is_emptied(dead, first_dead, frame))
            continue;
        if (!ours) {
            ht_add_private_mappings(view, ours = ht_ranges_new());
            ht_ranges_tidy(ours);
        }
        const HtRange *mapping = ht_ranges_find(ours, frame->start);
        uint64_t start = frame->start - (i ? 0 : HT_RED_ZONE);
        uint64_t end =
            frame->layout.is_signal_frame ? frame->start + ht_signal_frame_size : frame->end;
        if (mapping && end > start && end <= mapping->end)
            view->memory->visit(view->memory, start & -WORD, end & -WORD, append_words, values);
    }
}

uint64_t ht_frames_find_hook(const HtProcessView *view, const HtStoppedThread *thread)
{
    uint64_t frame = 0;
    view->memory->read(view->memory, thread->thread_pointer + view->layout->busy_flag, &frame,
                       sizeof frame);
    return frame;
}

void ht_frames_sort_out(const HtProcessView *view, const HtStoppedThread *thread, HtRange own,
                        GArray *dead, GArray *values)
{
    g_autoptr(GArray) frames = walk(view, thread);
    size_t first_dead = dead->len;
    /* A hook may hold the only pointer to a block, on its way to or from the allocator. */
    bool begins_empty = !ht_frames_find_hook(view, thread) &&
                        sort_out_frames(view, frames, !thread->interrupted, dead, values);
    uint64_t live = UINT64_MAX, lowest = thread->registers.values[HT_REGISTER_SP];
    if (begins_empty) {
        /* The kernel may be about to write through an argument. */
        bool takes_none = g_strcmp0(name_if_idle(view, frames, 0), "pause") == 0;
        live = HT_CALLEE_SAVED | (takes_none ? 0 : HT_FIRST_TWO_ARGUMENTS);
    } else {
        lowest -= HT_RED_ZONE;
        g_array_append_vals(values, thread->vectors, HT_VECTOR_WORDS);
    }
    g_array_append_vals(values, thread->floats, HT_CALLEE_SAVED_FLOATS);
    for (size_t number = 0; number < HT_REGISTER_COUNT; number++) {
        if (live >> number & 1)
            g_array_append_val(values, thread->registers.values[number]);
    }
    keep_handlers_frames(view, frames, own, dead, first_dead, values);
    empty_starting_frames(view, frames, own, dead, values);
    if (reaches_top(frames, own))
        ht_ranges_append(dead, own.start, lowest);
}

bool ht_frames_in_start_routine(const HtProcessView *view, const HtStoppedThread *thread,
                                HtRange own)
{
    enum {
        STARTING_FRAMES = 2, /* clone and start_thread */
        CLEANING_UP = HT_ROLE_LIBC | HT_ROLE_LOADER | HT_ROLE_PRELOAD,
    };
    g_autoptr(GArray) frames = walk(view, thread);
    if (frames->len <= STARTING_FRAMES)
        return false;
    const Frame *outermost = &g_array_index(frames, Frame, frames->len - 1);
    const HtLoadedModule *called = outermost[-STARTING_FRAMES].module;
    return own.end - outermost->start <= ENTRY_FRAME && has_role(&outermost[-1], HT_ROLE_LIBC) &&
           called && !(called->roles & CLEANING_UP) && !ht_loaded_is_known_allocator(called);
}

GArray *ht_frames_return_addresses(const HtProcessView *view, const HtStoppedThread *thread)
{
    g_autoptr(GArray) frames = walk(view, thread);
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    if (frames->len == MAX_FRAMES)
        g_array_append_vals(addresses, &(uint64_t){HT_CUT_FRAME}, 1);
    for (size_t i = frames->len; i--;)
        g_array_append_val(addresses, g_array_index(frames, Frame, i).return_address);
    return addresses;
}

static size_t programs_frame(const GArray *frames, size_t index)
{
    size_t own = index;
    while (own < frames->len &&
           has_role(&g_array_index(frames, Frame, own), HT_ROLE_LIBC | HT_ROLE_PRELOAD))
        own++;
    return own < frames->len ? own : index;
}

void ht_frames_list_parts(const HtProcessView *view, const HtStoppedThread *thread, GArray *parts)
{
    g_autoptr(GArray) frames = walk(view, thread);
    HtRegisters registers = thread->registers;
    for (size_t i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        size_t own = programs_frame(frames, i), callers = frames->len - 1 - own;
        uint64_t owner = g_array_index(frames, Frame, own).return_address;
        g_array_append_vals(parts, &(HtFramePart){0, {frame->start, frame->end}, owner, callers},
                            1);
        /* A function saves its caller's value of a register just if it uses that register. */
        for (size_t number = 0; number < HT_REGISTER_COUNT; number++) {
            uint64_t place = frame->layout.saved_at[number], *value = &registers.values[number];
            if (place || (i == 0 && !(HT_CALLEE_SAVED >> number & 1)))
                g_array_append_vals(parts, &(HtFramePart){*value, {0}, owner, callers}, 1);
            if (place)
                view->memory->read(view->memory, place, value, sizeof *value);
        }
    }
}
