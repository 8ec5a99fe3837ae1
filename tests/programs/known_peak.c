/* The heap is highest for one instant, and no stack is at its own highest then. With an argument, a
 * child holds 3 MB while the parent holds its peak, and 4 MB after the parent has let go. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

enum {
    MB = 1000000
};

NOINLINE void *early(size_t size)
{
    return malloc(size);
}
NOINLINE void *late(size_t size)
{
    return malloc(size);
}
NOINLINE void *in_child(size_t size)
{
    return malloc(size);
}

static void take_turn(int give, int take)
{
    if (write(give, "", 1) != 1 || read(take, &(char){0}, 1) < 0)
        abort();
}

int main(int argc, char **argv)
{
    int down[2], up[2];
    if (pipe(down) || pipe(up))
        return 1;
    free(early(4 * MB));
    if (argc > 1 && fork() == 0) {
        void *block = in_child(3 * MB);
        take_turn(up[1], down[0]);
        free(block);
        free(in_child(4 * MB));
        return 0;
    }
    if (argc > 1 && read(up[0], &(char){0}, 1) != 1)
        return 1;
    void *first = early(2 * MB), *second = late(3 * MB);
    free(second);
    free(first);
    free(late(4 * MB));
    if (argc > 1 && write(down[1], "", 1) == 1)
        wait(NULL);
}
