// Two callers with identical frames take turns calling one chain of functions, so the stack pointer
// and the four innermost return addresses are the same at every malloc. Only an outer return
// address differs.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: left_twin allocations=1000 allocated=16000 unfreed=16000 lost=0
// expect: right_twin allocations=2000 allocated=96000 unfreed=96000 lost=0
// stack: shared_leaf<shared_low<shared_middle<shared_top<left_twin<main
// stack: shared_leaf<shared_low<shared_middle<shared_top<right_twin<main
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept[3000];
int used;

NOINLINE void shared_leaf(size_t size)
{
    kept[used++] = malloc(size);
}
NOINLINE void shared_low(size_t size)
{
    shared_leaf(size);
}
NOINLINE void shared_middle(size_t size)
{
    shared_low(size);
}
NOINLINE void shared_top(size_t size)
{
    shared_middle(size);
}
NOINLINE void left_twin(void)
{
    shared_top(16);
}
NOINLINE void right_twin(void)
{
    shared_top(48);
}

void (*volatile turns[3])(void) = {left_twin, right_twin, right_twin};

int main(void)
{
    for (int i = 0; i < 3000; i++)
        turns[i % 3]();
}
