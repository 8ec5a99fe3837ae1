/* grow MB: gains that much steadily, and ends.
 * thin: fills the heap, frees nine blocks in ten, and stays so.
 * The pauses wait for nothing: they give the run its shape. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 60000,
    BLOCK_SIZE = 1000,
    STEPS = 100,
};

void *blocks[BLOCKS];

__attribute__((noinline)) static void grow(int megabytes)
{
    for (int i = 0; i < STEPS; i++) {
        blocks[i] = malloc(megabytes * 1000000 / STEPS);
        usleep(15000);
    }
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        grow(atoi(argv[2]));
        return 0;
    }
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = memset(malloc(BLOCK_SIZE), 1, BLOCK_SIZE);
    /* RSS is highest here: these pages go back to the system. */
    char *extra = memset(malloc(5000000), 1, 5000000);
    usleep(300000);
    free(extra);
    for (int i = 0; i < BLOCKS; i++) {
        if (i % 10)
            free(blocks[i]);
    }
    usleep(600000);
    return 0;
}
