/* awkward_target: for attaching to. It has pluggable allocator variables, has libc mapped as data
 * too, and does little but fork, with a thread. It ends once the file "end" exists. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *(*volatile library_malloc)(size_t) = malloc;
void (*volatile library_free)(void *) = free;

static void *with_header(size_t size)
{
    return (char *)malloc(size + 16) + 16;
}
static void without_header(void *block)
{
    free((char *)block - 16);
}

static void *idle(void *unused)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&lock); /* for ever, and in a way that cannot be borrowed */
    return NULL;
}

int main(void)
{
    Dl_info libc;
    dladdr(dlsym(RTLD_NEXT, "getpid"), &libc);
    if (mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, open(libc.dli_fname, O_RDONLY), 0) ==
        MAP_FAILED)
        return 1;
    library_malloc = with_header;
    library_free = without_header;
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    void *older = library_malloc(10);
    dprintf(1, "%d\n", getpid());
    while (access("end", F_OK) != 0) {
        library_free(library_malloc(10));
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    library_free(older);
    puts("well");
}
