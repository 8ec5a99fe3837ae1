// Starts itself four times, through vfork, posix_spawn, system and popen, and also lets a vfork
// child fail its exec. Each started copy keeps one block, and the parent goes on allocating
// afterwards.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: ok
// expect: before_children allocations=1 allocated=10 unfreed=10 lost=0
// expect: in_spawned_copy allocations=4 allocated=1000 unfreed=1000 lost=0
// expect: after_children allocations=1 allocated=20 unfreed=20 lost=0
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))

void *kept[2];

NOINLINE void before_children(void)
{
    kept[0] = malloc(10);
}
NOINLINE void in_spawned_copy(void)
{
    kept[0] = malloc(250);
}
NOINLINE void after_children(void)
{
    kept[1] = malloc(20);
}

static int exit_code(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

NOINLINE int vfork_and_exec(const char *path, char **args)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(path, args);
        _exit(127);
    }
    return exit_code(child);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_spawned_copy();
        return 5;
    }
    char *args[] = {argv[0], "copy", NULL};
    pid_t child;
    setenv("SELF", argv[0], 1);
    before_children();
    int bad = vfork_and_exec(argv[0], args) != 5;
    bad |= vfork_and_exec("./no-such-program", args) != 127;
    bad |= posix_spawn(&child, argv[0], NULL, NULL, args, environ) || exit_code(child) != 5;
    bad |= system("\"$SELF\" copy") != 5 << 8;
    bad |= pclose(popen("\"$SELF\" copy", "r")) != 5 << 8;
    after_children();
    puts(bad ? "bad" : "ok");
}
