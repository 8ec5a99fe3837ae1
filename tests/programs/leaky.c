/* Does what its arguments say, in turn. Each is a word of the table below, or WORD=NUMBER. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))

typedef struct Node {
    struct Node *next;
    char *name;
} Node;

static void *volatile root, *volatile kept;
static char *volatile middle;

#ifdef RULES
const char *__lsan_default_suppressions(void)
{
    return RULES;
}
#endif

KEEP static void lose(long size)
{
    root = malloc(size); /* the leak */
    root = NULL;
}

KEEP static void lose_other(long size)
{
    root = calloc(1, size);
    root = NULL;
}

KEEP static Node *make_node(Node *next)
{
    Node *node = malloc(sizeof *node);
    *node = (Node){next, strdup("seven..")};
    return node;
}

/* One direct block of 40 bytes, which holds 24 bytes a node. */
KEEP static void lose_list(long nodes)
{
    Node **head = calloc(5, sizeof *head);
    while (nodes--)
        *head = make_node(*head);
}

KEEP static void keep(long size)
{
    kept = malloc(size);
}

KEEP static void point_into(long size)
{
    middle = (char *)malloc(size) + size / 2;
}

KEEP static void spike(long size)
{
    free(malloc(size));
}

KEEP static void churn(long count)
{
    while (count--)
        free(malloc(8));
}

KEEP static void grow(long milliseconds)
{
    void **last = NULL;
    while (milliseconds--) {
        void **block = malloc(10000);
        *block = last;
        last = block;
        usleep(1000);
    }
    for (void **next; last; last = next) {
        next = *last;
        free(last);
    }
}

KEEP static void idle(long milliseconds)
{
    while (milliseconds--) {
        spike(10000);
        usleep(1000);
    }
}

KEEP static void recurse(long depth)
{
    lose(1);
    if (depth > 1)
        recurse(depth - 1);
}

static void *work(void *size)
{
    pthread_setname_np(pthread_self(), "worker");
    lose_other((long)size);
    return NULL;
}

static void in_thread(long size)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)size);
    pthread_join(thread, NULL);
}

static void say(long number)
{
    printf("%ld\n", number);
}

static void exit_with(long status)
{
    exit((int)status);
}

static void die(long signal)
{
    raise((int)signal);
}

static void exec_true(long unused)
{
    execl("/bin/true", "true", NULL);
}

/* Leaves a child that has begun, and that lives until the descriptor reaches its end. */
static void leave_child(long descriptor)
{
    int begun[2];
    if (pipe(begun) != 0)
        abort();
    pid_t child = fork();
    close(begun[1]);
    if (child != 0) {
        if (read(begun[0], &(char){0}, 1) != 0)
            abort();
        return;
    }
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    _exit((int)read((int)descriptor, &(char){0}, 1));
}

/* So that no stale pointer keeps a block alive. */
KEEP static void wipe_stack(void)
{
    char area[16384];
    explicit_bzero(area, sizeof area);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *word;
        void (*run)(long number);
    } actions[] = {
        {"lose", lose},       {"other", lose_other}, {"list", lose_list},   {"keep", keep},
        {"into", point_into}, {"spike", spike},      {"churn", churn},      {"grow", grow},
        {"idle", idle},       {"recurse", recurse},  {"thread", in_thread}, {"say", say},
        {"exit", exit_with},  {"die", die},          {"exec", exec_true},   {"child", leave_child},
    };
    for (int i = 1; i < argc; i++) {
        size_t length = strcspn(argv[i], "=");
        for (size_t n = 0; n < sizeof actions / sizeof *actions; n++) {
            if (strlen(actions[n].word) == length && !strncmp(argv[i], actions[n].word, length))
                actions[n].run(argv[i][length] ? atol(argv[i] + length + 1) : 0);
        }
        wipe_stack();
    }
    return 0;
}
