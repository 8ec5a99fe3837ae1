/* inherited_roots BLOCKS: forks with a list of that many blocks. The child keeps one block in the
 * list's last node, and loses another. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Node {
    struct Node *next;
    void *volatile kept;
} Node;

static Node *list;
static void *volatile lost;

__attribute__((noinline)) static void keep_and_lose(Node *node)
{
    node->kept = malloc(1000);
    lost = malloc(300);
    lost = NULL;
}

int main(int argc, char **argv)
{
    Node *last = list = calloc(1, sizeof *list);
    for (int count = atoi(argv[1]); --count;)
        last = last->next = calloc(1, sizeof *last);
    if (fork() == 0)
        keep_and_lose(last);
    else
        wait(NULL);
}
