/* filled_by_child fills|execs|forks: never writes to its buffer, but forks a child that may.
 * With `forks`, the child execs after its own child has filled it. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 40 * 1000 * 1000
};

static void *volatile buffer;

int main(int argc, char **argv)
{
    if (argc < 2)
        return 0;
    buffer = malloc(SIZE);
    if (fork() == 0) {
        if (strcmp(argv[1], "execs") == 0 ||
            (strcmp(argv[1], "forks") == 0 && fork() && wait(NULL)))
            execl(argv[0], argv[0], NULL);
        memset(buffer, 1, SIZE);
        _exit(0);
    }
    return wait(NULL) < 0;
}
