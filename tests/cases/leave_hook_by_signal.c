// A signal handler jumps out of a hook, and later one exits from inside a hook. The allocator is
// the program's own library, so that the signal comes at a known moment. Recording must go on.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -DPLUGIN -shared -fPIC $SRC -o $OUT-lib.so
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC $OUT-lib.so -o $OUT
// exit: 5
// expect: after_jump allocations=2 allocated=90 unfreed=40 lost=0
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

enum {
    INTERRUPTED_SIZE = 12345
};

#ifdef PLUGIN
void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (size == INTERRUPTED_SIZE)
        raise(SIGUSR1);
    return __libc_malloc(size);
}
#else
sigjmp_buf target;
void *volatile blocks[2];

static void jump(int number)
{
    siglongjmp(target, 1);
}
static void leave(int number)
{
    exit(5);
}
static void clean_up(void)
{
    free(blocks[1]);
}

NOINLINE void interrupted(void)
{
    blocks[0] = malloc(INTERRUPTED_SIZE);
}

NOINLINE void after_jump(void)
{
    blocks[0] = malloc(40);
    blocks[1] = malloc(50);
}

int main(void)
{
    signal(SIGUSR1, jump);
    if (!sigsetjmp(target, 1))
        interrupted();
    after_jump();
    atexit(clean_up);
    signal(SIGUSR1, leave);
    interrupted();
}
#endif
