// The child of a threaded parent, and its own child, keep their blocks only in an inherited one
// that the parent frees straight after the fork. The other thread's block is no leak of theirs.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls -pthread $SRC -o $OUT
// exit: 0
// expect: on_other_stack allocations=1 unfreed=352 lost=0
// expect: descendant_keeps allocations=2 unfreed=960 lost=0
// expect: descendant_loses allocations=2 unfreed=1280 lost=1280
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *volatile *volatile table;
sem_t ready;

NOINLINE void *on_other_stack(void *unused)
{
    void *volatile local = malloc(352);
    sem_post(&ready);
    while (local)
        pause();
    return NULL;
}

NOINLINE void descendant_keeps(int slot)
{
    table[slot] = malloc(480);
}

NOINLINE void descendant_loses(int slot)
{
    table[slot] = malloc(640);
    table[slot] = NULL;
}

int main(void)
{
    pthread_t thread;
    int freed[2];
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, on_other_stack, NULL);
    sem_wait(&ready);
    table = calloc(16, sizeof *table);
    if (pipe(freed))
        return 1;
    if (fork()) {
        free((void *)table);
        close(freed[1]);
        return wait(NULL) < 0;
    }
    close(freed[1]);
    if (read(freed[0], &(char){0}, 1) != 0)
        return 1;
    int slot = fork() ? 4 : 8;
    descendant_keeps(slot);
    descendant_loses(slot + 1);
    wait(NULL);
}
