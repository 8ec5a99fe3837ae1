/* Allocates twice with each of 2^16 stacks, which get deeper as it goes. */
#include <stdlib.h>

enum {
    LEVELS = 16,
    PATHS_PER_DEPTH = 1200,
};

static void *volatile block;

__attribute__((noipa)) static int branch(int level, unsigned path)
{
    if (level == 0) {
        free(block = malloc(8));
        return 0;
    }
    if (level <= LEVELS && path >> (level - 1) & 1)
        return branch(level - 1, path) ^ 1;
    return branch(level - 1, path) | 2;
}

int main(void)
{
    for (unsigned i = 0; i < 2 << LEVELS; i++) {
        unsigned path = i % (1 << LEVELS);
        branch(LEVELS + (int)(path / PATHS_PER_DEPTH), path);
    }
}
