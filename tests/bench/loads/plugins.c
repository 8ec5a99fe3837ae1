/* plugins COUNT ALLOCATIONS: loads, runs and unloads ./plugin0.so, ./plugin1.so and so on. After
 * each, the program makes that many allocations itself, spread over 65,536 stacks. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LEVELS = 16
};

static void *volatile block;

/* Each level has two calls to choose from. */
__attribute__((noipa)) static int branch(int level, unsigned path)
{
    if (level == 0) {
        block = malloc(32);
        free(block);
        return 0;
    }
    if (path >> (level - 1) & 1)
        return branch(level - 1, path) ^ 1;
    return branch(level - 1, path) | 2;
}

int main(int argc, char **argv)
{
    unsigned path = 0;
    for (int i = 0; i < atoi(argv[1]); i++) {
        char name[32];
        snprintf(name, sizeof name, "./plugin%d.so", i);
        void *plugin = dlopen(name, RTLD_NOW);
        if (!plugin)
            return 1;
        ((void (*)(void))dlsym(plugin, "run_plugin"))();
        dlclose(plugin);
        for (long left = atol(argv[2]); left--;)
            branch(LEVELS, path++);
    }
}
