/* scribble SEED: overwrites the memory that it shares with the recorder, as a wild pointer might,
 * and goes on allocating. Seed 0 writes zeros. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void churn(void)
{
    for (int i = 0; i < 300000; i++)
        free(malloc(1 + i % 200));
}

int main(int argc, char **argv)
{
    int seed = atoi(argv[1]), found = 0;
    srand(seed);
    churn();
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);) {
        unsigned char *start, *end;
        if (!strstr(line, " rw-s ") || sscanf(line, "%p-%p", &start, &end) != 2)
            continue;
        /* Odd seeds spare the headers, so that only a ring is hit. */
        if (seed % 2 && end - start < 65536)
            continue;
        for (found++; start < end; start++)
            *start = seed ? rand() : 0;
    }
    churn();
    puts(found ? "unharmed" : "nothing to overwrite");
}
