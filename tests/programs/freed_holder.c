/* Loses a cycle, asks for its leak check, and then frees a block that it had hidden from the scan.
 * That leaves what the block held without a holder. */
#include <stdint.h>
#include <stdlib.h>

void __lsan_do_leak_check(void) __attribute__((weak));
static volatile uintptr_t hidden;

__attribute__((noinline)) static void hide_holder(void)
{
    void *volatile *holder = calloc(1, 32);
    *holder = calloc(1, 48);
    hidden = ~(uintptr_t)holder;
}

__attribute__((noinline)) static void lose_cycle(void)
{
    void *volatile *one = calloc(1, 64), *volatile *other = calloc(1, 80);
    *one = (void *)other;
    *other = (void *)one;
}

__attribute__((noinline)) static void wipe_stack(void)
{
    volatile char area[65536];
    for (size_t i = 0; i < sizeof area; i++)
        area[i] = 0;
}

int main(void)
{
    hide_holder();
    lose_cycle();
    wipe_stack();
    __lsan_do_leak_check();
    free((void *)~hidden);
}
