// Allocates, then counts the entries of /proc/self/task. It starts no thread, so it must find one.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: threads 1
// expect: only_thread allocations=10001 allocated=400050 unfreed=50 lost=0
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#define NOINLINE __attribute__((noinline))

void *kept;

NOINLINE void only_thread(void)
{
    for (int i = 0; i < 10000; i++)
        free(malloc(40));
    kept = malloc(50);
}

int main(void)
{
    int threads = 0;
    only_thread();
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return 1;
    for (struct dirent *entry; (entry = readdir(tasks));)
        threads += entry->d_name[0] != '.';
    closedir(tasks);
    printf("threads %d\n", threads);
}
