/* forked_plugins before|in_handler|swapped_in_handler|swapped_in_child|with_thread|by_system_call:
 * forks a child that takes 4321 bytes from ./second.so, which is loaded at one moment or another.
 * The parent has used ./first.so, whose addresses the second may take over. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *first, *second;
static void *volatile block;

static void take(void *plugin, size_t size)
{
    block = ((void *(*)(size_t))dlsym(plugin, "take"))(size);
}

static void load(void)
{
    second = dlopen("./second.so", RTLD_NOW);
    take(second, 1);
}

static void swap(void)
{
    dlclose(first);
    load();
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    const char *manner = argv[1];
    first = dlopen("./first.so", RTLD_NOW);
    take(first, 1);
    if (strcmp(manner, "in_handler") == 0)
        pthread_atfork(load, NULL, NULL);
    else if (strcmp(manner, "swapped_in_handler") == 0)
        pthread_atfork(swap, NULL, NULL);
    else if (strcmp(manner, "swapped_in_child") == 0)
        pthread_atfork(NULL, NULL, swap);
    else
        load();
    if (strcmp(manner, "with_thread") == 0)
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    bool is_direct = strcmp(manner, "by_system_call") == 0;
    if ((is_direct ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork()) == 0) {
        take(second, 4321);
        _exit(0);
    }
    int status = 1;
    wait(&status);
    return status != 0;
}
