/* Lives long enough for its growth to be judged. Only a child that ends at once calls remember().
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noinline)) void remember(void)
{
    block = malloc(2000);
}

int main(void)
{
    block = malloc(1);
    if (fork() == 0) {
        remember();
        _exit(0);
    }
    usleep(200 * 1000);
    return wait(NULL) < 0;
}
