/* many_blocks COUNT: keeps a list of that many blocks, in random order, and loses a tenth as many.
 */
#include <stdlib.h>

typedef struct Node {
    struct Node *next;
    long payload[3];
} Node;

static Node *volatile kept;

static __attribute__((noinline)) Node *make_list(long count)
{
    Node **nodes = calloc(count, sizeof *nodes), *list = NULL;
    for (long i = 0; i < count; i++) {
        long other = random() % (i + 1);
        nodes[i] = nodes[other];
        nodes[other] = calloc(1, sizeof(Node));
    }
    for (long i = 0; i < count; i++) {
        nodes[i]->next = list;
        list = nodes[i];
    }
    free(nodes);
    return list;
}

int main(int argc, char **argv)
{
    kept = make_list(atol(argv[1]) / 10);
    kept = make_list(atol(argv[1]));
}
