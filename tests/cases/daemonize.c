// Becomes a daemon with a double fork. The daemon allocates only after both of its ancestors have
// exited, and ends by itself about 50 ms later.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// expect: in_launcher allocations=1 allocated=90 unfreed=90 lost=0
// expect: in_daemon allocations=101 allocated=2700 unfreed=700 lost=0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];

NOINLINE void in_launcher(void)
{
    kept[0] = malloc(90);
}

NOINLINE void in_daemon(void)
{
    for (int i = 0; i < 100; i++)
        free(malloc(20));
    kept[1] = malloc(700);
}

int main(void)
{
    int ancestors[2];
    char byte;
    if (pipe(ancestors))
        return 1;
    in_launcher();
    if (fork())
        return 0;
    setsid();
    if (fork())
        _exit(0);

    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < 3; fd++)
        dup2(null, fd);
    close(ancestors[1]);
    if (chdir("/") || read(ancestors[0], &byte, 1) != 0)
        return 1;
    usleep(50000);
    in_daemon();
}
