/* reloading LIBRARY: prints its pid, and loads and unloads the library until its input ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *reload(void *library)
{
    for (void *handle; (handle = dlopen(library, RTLD_NOW));)
        dlclose(handle);
    _exit(1);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, reload, argv[1]);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    _exit(getchar() != EOF);
}
