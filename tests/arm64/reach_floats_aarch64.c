// The only pointers to two blocks are in registers for floating point that a call preserves, as gcc
// has it when it runs out of others. One thread waits, and the other exits. With a word, it prints
// its pid and waits for the end of its input first.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// flags: --clear
// exit: 0
// expect: hold_in_d8 allocations=1 unfreed=100 lost=0
// expect: hold_in_d15 allocations=1 unfreed=200 lost=0
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

static _Atomic int holders;

/* Like the compiler's own code, these keep the register for as long as they run. */
NOINLINE void *hold_in_d8(__attribute__((unused)) void *unused)
{
    __asm__ volatile("fmov d8, %0" : : "r"(malloc(100)) : "d8");
    holders++;
    for (;;)
        pause();
}

NOINLINE void hold_in_d15(int serves)
{
    __asm__ volatile("fmov d15, %0" : : "r"(malloc(200)) : "d15");
    while (!holders)
        usleep(1000);
    usleep(1000);
    if (serves) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        while (getchar() != EOF)
            continue;
        puts("well");
    }
    exit(0);
}

int main(int argc, __attribute__((unused)) char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hold_in_d8, NULL);
    hold_in_d15(argc > 1);
}
