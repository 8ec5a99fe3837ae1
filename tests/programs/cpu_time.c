/* cpu_time MODE: spends CPU time in known places. Each of them prints its name and the microseconds
 * that its thread's clock has counted. The work is fixed, as a thread that keeps reading its clock
 * is switched out between the kernel's ticks. */
#include "heaptrack-c.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* A unit takes some 70 ms. */
#define DEFINE_WORK(name, units)                                                                   \
    NOINLINE void name(void)                                                                       \
    {                                                                                              \
        long start = now();                                                                        \
        unsigned long value = 1;                                                                   \
        for (long i = 0; i < (long)((units)*40000000L); i++)                                       \
            __asm__ volatile("imul %0, %0\n add $3, %0\n ror %0" : "+r"(value));                   \
        dprintf(STDOUT_FILENO, #name " %ld\n", now() - start);                                     \
    }
DEFINE_WORK(one, 1)
DEFINE_WORK(two, 2)
DEFINE_WORK(three, 3)
DEFINE_WORK(moment, 0.001)

NOINLINE void sleeper(void)
{
    usleep(100000);
}

NOINLINE void *worker(void *unused)
{
    one();
    sleeper();
    two();
    three();
    return unused;
}

NOINLINE int iso_worker(void *unused)
{
    return worker(unused) != NULL;
}

NOINLINE void *brief_worker(void *unused)
{
    moment();
    return unused;
}

static void *volatile block;

/* Too large for glibc's caches, and zeroed. */
NOINLINE void churn(void)
{
    for (int i = 0; i < 80000; i++) {
        block = calloc(1, 100000);
        free(block);
    }
}

static void *blocks[1000];

NOINLINE void take_all(void)
{
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        blocks[i] = malloc(200 + i);
}

NOINLINE void free_all(void)
{
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i * 7 % 1000]);
}

int main(int count, char **words)
{
    const char *mode = words[count - 1];
    pthread_t thread;
    if (strcmp(mode, "shares") == 0) {
        thrd_t iso_thread;
        pthread_create(&thread, NULL, worker, NULL);
        thrd_create(&iso_thread, iso_worker, NULL);
        worker(NULL);
        pthread_join(thread, NULL);
        thrd_join(iso_thread, NULL);
    } else if (strcmp(mode, "phases") == 0) {
        one();
        heaptrack_c_resume();
        two();
        heaptrack_c_mark("middle");
        three();
        heaptrack_c_pause();
        one();
    } else if (strcmp(mode, "tree") == 0) {
        if (fork() == 0) {
            two();
            execl(words[0], words[0], "three", NULL);
        }
        wait(NULL);
    } else if (strcmp(mode, "three") == 0) {
        three();
    } else if (strcmp(mode, "brief") == 0) {
        for (int i = 0; i < 200; i++) {
            pthread_create(&thread, NULL, brief_worker, NULL);
            pthread_join(thread, NULL);
        }
        FILE *timers = fopen("/proc/self/timers", "r");
        for (char line[100]; fgets(line, sizeof line, timers);)
            printf("timers %d\n", strncmp(line, "ID:", 3) == 0);
    } else if (strcmp(mode, "churn") == 0) {
        churn();
        one();
    } else if (strcmp(mode, "small") == 0) {
        /* However fast the machine, the briefest part gets many samples. */
        long start = now();
        while (now() - start < 1500000) {
            for (int i = 0; i < 1000; i++) {
                take_all();
                free_all();
            }
        }
        printf("all %ld\n", now() - start);
    }
    return 0;
}
