/* pointer_graph SEED: builds a random graph of blocks, and prints the classes that a naive model
 * gives them. A block's size tells which it is. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    BLOCKS = 300,
    LINKS = 3,
    ROOTS = 24,
    FIRST_SIZE = 64
};

/* Addresses are kept inverted, so that this table holds nothing alive. */
static uintptr_t hidden[BLOCKS];
static void *volatile global_roots[ROOTS];
static _Thread_local void *volatile thread_roots[ROOTS];
static void *volatile *mapped_roots;
/* Index BLOCKS stands for the roots. */
static char leads[BLOCKS + 1][BLOCKS + 1], leads_exactly[BLOCKS + 1][BLOCKS + 1];

static __attribute__((noinline)) void point(void *volatile *slot, int from, int to)
{
    int interior = rand() % 6 == 0;
    *slot = (char *)~hidden[to] + (interior ? 1 + rand() % 40 : 0);
    leads[from][to] = 1;
    leads_exactly[from][to] |= !interior;
}

static void close_transitively(char matrix[BLOCKS + 1][BLOCKS + 1])
{
    for (int via = 0; via < BLOCKS; via++)
        for (int from = 0; from <= BLOCKS; from++)
            for (int to = 0; to < BLOCKS && matrix[from][via]; to++)
                matrix[from][to] |= matrix[via][to];
}

static __attribute__((noinline)) void build_graph(void)
{
    for (int i = 0; i < BLOCKS; i++)
        hidden[i] = ~(uintptr_t)calloc(1, FIRST_SIZE + 16 * i);
    int density = 20 + rand() % 30;
    for (int from = 0; from < BLOCKS; from++)
        for (int link = 0; link < LINKS; link++)
            if (rand() % 100 < density)
                point((void **)~hidden[from] + link, from,
                      rand() % 2 ? rand() % BLOCKS : (from + BLOCKS - 2 + rand() % 5) % BLOCKS);
    mapped_roots = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = rand() % ROOTS; i--;)
        point((void *volatile *[]){global_roots, thread_roots, mapped_roots}[rand() % 3] + i,
              BLOCKS, rand() % BLOCKS);
}

int main(int argc, char **argv)
{
    srand(atoi(argv[1]));
    build_graph();
    close_transitively(leads);
    close_transitively(leads_exactly);
    /* A lost block that only its own cycle leads to is printed with that cycle's lowest member. */
    for (int block = 0; block < BLOCKS; block++) {
        int held = 0, lowest = block;
        for (int other = BLOCKS; other--;) {
            held |= leads[other][block] && !leads[block][other] && other != block;
            lowest = other < block && leads[other][block] && leads[block][other] ? other : lowest;
        }
        printf("%d %s %d\n", FIRST_SIZE + 16 * block,
               leads_exactly[BLOCKS][block] ? "reachable"
               : leads[BLOCKS][block]       ? "possible"
               : held                       ? "indirect"
                                            : "source",
               lowest);
    }
}
