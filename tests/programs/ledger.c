/* A program whose every figure is known. Its phases are 100 ms apart:
 *
 *   1. setup keeps 10 x 1000 B to the end, through xmalloc; leak loses 3 x 100 B
 *   2. burst holds 4 x 50000 B, at the end of recursion, through the wrapper pool_take
 *   3. burst's blocks are freed; churn makes 500 temporary blocks of 24 B
 *   4. the thread "helper" keeps 7000 B; a child process holds 30000 B for a moment
 *
 * SETUP_BLOCKS and EXTRA change it, for comparisons. */
#include "tests/programs/ticks.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SETUP_BLOCKS
#define SETUP_BLOCKS 10
#endif
#define OWN_FRAME __attribute__((noipa))

static void *volatile kept[SETUP_BLOCKS + 2], *volatile held[4];

OWN_FRAME static void *xmalloc(size_t size)
{
    return malloc(size);
}

OWN_FRAME static void *pool_take(size_t size)
{
    return xmalloc(size);
}

OWN_FRAME static void setup(void)
{
    for (int i = 0; i < SETUP_BLOCKS; i++)
        kept[i] = xmalloc(1000); /* setup's line */
}

OWN_FRAME static void leak(void)
{
    for (int i = 0; i < 3; i++)
        held[0] = calloc(1, 100);
    held[0] = NULL;
}

OWN_FRAME static void burst(int depth)
{
    if (depth > 0)
        burst(depth - 1);
    else
        for (int i = 0; i < 4; i++)
            held[i] = pool_take(50000);
}

OWN_FRAME static void churn(void)
{
    for (int i = 0; i < 500; i++)
        free(malloc(24));
}

OWN_FRAME static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    kept[SETUP_BLOCKS] = malloc(7000);
    return unused;
}

OWN_FRAME static void in_child(void)
{
    free(malloc(30000));
}

#ifdef EXTRA
OWN_FRAME static void extra(void)
{
    kept[SETUP_BLOCKS + 1] = malloc(EXTRA);
}
#endif

int main(void)
{
    setup();
    leak();
#ifdef EXTRA
    extra();
#endif
    let_time_pass(100000);
    burst(5);
    let_time_pass(100000);
    for (int i = 0; i < 4; i++) {
        free(held[i]);
        held[i] = NULL;
    }
    churn();
    let_time_pass(100000);

    pthread_t thread;
    pthread_create(&thread, NULL, help, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        in_child();
        _exit(3);
    }
    wait(NULL);
}
