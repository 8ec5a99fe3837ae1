/* A thread's timer, stacks and account of its CPU time. Private to cpu/. */
#pragma once

#include "preload/cpu/cpu.h"
#include "preload/wire/cpu.h"

enum {
    HT_NANOSECONDS = 1000,              /* in a microsecond */
    HT_SIGNAL_STACK = 256 << 10,        /* the program's own handlers may ask for it too */
    HT_SMALLEST_SIGNAL_STACK = 5 << 10, /* for a frame; the kernel accepts less, and then kills */
    HT_WORK_STACK = 64 << 10,
    HT_LARGEST_SIGNAL_FRAME = 16 << 10,
    HT_SIGNAL_MASK_SIZE = 8,
};

#define HT_SAMPLE_SIGNAL_BIT (UINT64_C(1) << (HT_SAMPLE_SIGNAL - 1))

/* It lies right above the handler's stack, and is never unmapped. */
typedef struct HtSampler {
    struct HtSampler *next;
    _Atomic pid_t tid;      /* 0 while it is free */
    _Atomic uint32_t image; /* in which it was started */
    pid_t pid;
    _Atomic int timer;        /* the kernel's id plus 1; 0 for none */
    _Atomic uint64_t counted; /* the thread's clock up to here has been dealt with */
    _Atomic uint64_t dropped; /* the nanoseconds of samples that had no room, until that is sent */
    HtUnsampledReason reason; /* why it is not sampled now */
    bool has_sample, is_reported;
    uint8_t destructor_calls;
    _Atomic bool is_in_handler;
    void *signal_stack;
    _Atomic uintptr_t *program_stack; /* its place in the table of freed_stacks.c, or NULL */
    _Atomic uintptr_t freed_stack;    /* one that another thread has freed while it was installed */
    _Alignas(64) char moved_frame[HT_LARGEST_SIGNAL_FRAME];
} HtSampler;

extern HtSampler *_Atomic ht_samplers;
extern HT_THREAD_LOCAL HtSampler *ht_own_sampler; /* NULL until the thread has adopted one */

/* Gives a thread of this process a sampler with a timer that is not running yet. Says so to the
 * recorder if it cannot, and may then return NULL. */
HtSampler *ht_sampler_open(HtThread *writer, pid_t tid);
HtSampler *ht_sampler_find(pid_t tid);

/* Makes it the calling thread's, until that ends. */
void ht_sampler_adopt(HtSampler *sampler);

void ht_sampler_run(const HtSampler *sampler, bool running);
void ht_sampler_delete_timer(HtSampler *sampler);

/* Takes the thread's time up to `now` as dealt with. Returns how much that adds. */
uint64_t ht_sampler_count_to(HtThread *writer, HtSampler *sampler, uint64_t now);

/* Sends the time since the last sample, as that of the same place or as unsampled. `writer` is the
 * calling thread's, as everywhere here. */
void ht_sampler_settle(HtThread *writer, HtSampler *sampler);

void ht_sampler_report_dropped(HtThread *writer, HtSampler *sampler);

/* Stops it for a reason, or lets it run for HT_SAMPLED. */
void ht_sampler_set_reason(HtThread *writer, HtSampler *sampler, HtUnsampledReason reason);

/* A thread's CPU time in nanoseconds; 0 if it has ended, or a filter forbids the question. */
uint64_t ht_thread_clock(pid_t tid);

/* Takes back a sample's signal that the calling thread has pending, and has blocked. */
void ht_cpu_discard_signal(void);

/* Decides whether a thread with this signal stack can be sampled. If it has none, that becomes
 * ours, and the result is true: the caller must install it. */
bool ht_signal_stack_review(HtThread *writer, HtSampler *sampler, stack_t *stack);

/* The same for what the kernel says of the calling thread. */
void ht_signal_stack_renew(HtThread *writer, HtSampler *sampler);

/* Notes where the program's signal stack begins while samples arrive on it; NULL for none. Returns
 * false if there is no room for that, and samples must stay off it. */
bool ht_sampler_set_program_stack(HtSampler *sampler, const void *start);

/* Whether the thread is asking its allocator for a block's size on our behalf. */
extern HT_THREAD_LOCAL bool ht_cpu_is_sizing;

/* Where the innermost frames of a sample's stack say that the thread is. Sets how many of them are
 * to be skipped. */
HtSamplePlace ht_cpu_find_place(const HtStack *stack, bool in_hook, uint32_t *skipped);
