/* A recycled block still holds the only pointer to a lost one. A huge block is never touched. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

void *volatile *volatile holder, *volatile huge;

__attribute__((noinline)) void hidden_leak(void)
{
    holder[10] = malloc(160);
}

int main(int argc, char **argv)
{
    size_t size = atol(argv[1]);
    holder = malloc(size);
    hidden_leak();
    holder[size / sizeof *holder / 2] = holder[10];
    free((void *)holder);
    holder = malloc(size);
    huge = malloc(1 << 30);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}
