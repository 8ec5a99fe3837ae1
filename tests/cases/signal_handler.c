// Allocates in the handlers of two signals that it raises itself, the second on a 32 KiB alternate
// stack. The call stack continues through the signal frame into the function that raised the
// signal.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: plain_handler allocations=10 allocated=300 unfreed=300 lost=0
// expect: raise_plain allocations=10 allocated=300 unfreed=300
// expect: altstack_handler allocations=10 allocated=500 unfreed=500 lost=0
// expect: raise_on_altstack allocations=10 allocated=500 unfreed=500
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#define NOINLINE __attribute__((noinline))

enum {
    GUARD = 65536,
    ALT_SIZE = 32768
};
void *kept[20];
volatile sig_atomic_t used;

NOINLINE void plain_handler(int number)
{
    kept[used++] = malloc(30);
}
NOINLINE void altstack_handler(int number)
{
    kept[used++] = malloc(50);
}
NOINLINE void raise_plain(void)
{
    raise(SIGUSR1);
}
NOINLINE void raise_on_altstack(void)
{
    raise(SIGUSR2);
}

int main(void)
{
    char *area = mmap(NULL, GUARD + ALT_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t alternate = {.ss_sp = area + GUARD, .ss_size = ALT_SIZE};
    if (mprotect(area + GUARD, ALT_SIZE, PROT_READ | PROT_WRITE) || sigaltstack(&alternate, NULL))
        return 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = plain_handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = altstack_handler, .sa_flags = SA_ONSTACK},
              NULL);
    for (int i = 0; i < 10; i++) {
        raise_plain();
        raise_on_altstack();
    }
    return used != 20;
}
