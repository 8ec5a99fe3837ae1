// Allocates, fails one exec, allocates again, then replaces itself with a copy that gets an empty
// environment. Blocks still held at the exec count as unfreed, and the second image is part of the
// run.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: second image
// expect: before_exec allocations=2 allocated=700 unfreed=300
// expect: after_failed_exec allocations=1 allocated=40 unfreed=40
// expect: in_second_image allocations=2 allocated=800 unfreed=500 lost=0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];

NOINLINE void before_exec(void)
{
    kept[0] = malloc(300);
    free(malloc(400));
}

NOINLINE void after_failed_exec(void)
{
    kept[1] = malloc(40);
}

NOINLINE void in_second_image(void)
{
    free(malloc(300));
    kept[0] = malloc(500);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_second_image();
        puts("second image");
        return 0;
    }
    char *args[] = {argv[0], "again", NULL}, *no_environment[] = {NULL};
    before_exec();
    execve("./no-such-program", args, no_environment);
    after_failed_exec();
    execve(argv[0], args, no_environment);
    return 1;
}
