// Closes every descriptor above 2, opens 32 files that take over the freed numbers, and allocates
// heavily. The files must hold exactly what the program wrote to them.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: 32 files intact
// expect: before_close allocations=1 allocated=111 unfreed=111 lost=0
// expect: after_close allocations=20001 allocated=480222 unfreed=222 lost=0
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];

NOINLINE void before_close(void)
{
    kept[0] = malloc(111);
}

NOINLINE void after_close(void)
{
    for (int i = 0; i < 20000; i++)
        free(malloc(24));
    kept[1] = malloc(222);
}

int main(void)
{
    int files[32], intact = 0;
    before_close();
    closefrom(3);
    for (int i = 0; i < 32; i++) {
        char name[] = "data-XXXXXX";
        files[i] = mkstemp(name);
        if (unlink(name) || write(files[i], "precious", 8) != 8)
            return 1;
    }
    after_close();
    usleep(30000);
    for (int i = 0; i < 32; i++) {
        char content[64];
        intact +=
            pread(files[i], content, sizeof content, 0) == 8 && !memcmp(content, "precious", 8);
    }
    printf("%d files intact\n", intact);
}
