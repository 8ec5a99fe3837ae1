// Switches between two makecontext coroutines that run on 64 KiB heap blocks and allocate at each
// turn. A coroutine's call stack ends at its entry function and does not include the scheduler.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: first_coroutine allocations=50 allocated=500 unfreed=500 lost=0
// expect: second_coroutine allocations=50 allocated=1000 unfreed=1000 lost=0
// expect: run_scheduler allocations=50 allocated=1500 unfreed=1500 lost=0
// expect: make_coroutine allocations=2 allocated=131072 unfreed=0
// stack: take_block<first_coroutine
// stack: take_block<second_coroutine
// stack: take_block<run_scheduler<main
#include <stdlib.h>
#include <ucontext.h>
#define NOINLINE __attribute__((noinline))

ucontext_t scheduler, contexts[2];
void *kept[150], *stacks[2];
int used;

NOINLINE void take_block(size_t size)
{
    kept[used++] = malloc(size);
}

NOINLINE void first_coroutine(void)
{
    for (;; swapcontext(&contexts[0], &scheduler))
        take_block(10);
}

NOINLINE void second_coroutine(void)
{
    for (;; swapcontext(&contexts[1], &scheduler))
        take_block(20);
}

NOINLINE void make_coroutine(int index, void (*entry)(void))
{
    getcontext(&contexts[index]);
    contexts[index].uc_stack.ss_sp = stacks[index] = malloc(65536);
    contexts[index].uc_stack.ss_size = 65536;
    makecontext(&contexts[index], entry, 0);
}

NOINLINE void run_scheduler(void)
{
    for (int turn = 0; turn < 50; turn++) {
        swapcontext(&scheduler, &contexts[0]);
        swapcontext(&scheduler, &contexts[1]);
        take_block(30);
    }
}

int main(void)
{
    make_coroutine(0, first_coroutine);
    make_coroutine(1, second_coroutine);
    run_scheduler();
    free(stacks[0]);
    free(stacks[1]);
}
