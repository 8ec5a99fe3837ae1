/* What the programs of tests/matrix.py share. It is both C and C++, and for x86-64 only. */
#pragma once

#include <assert.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, unused))
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

enum {
    PAGE = 4096,
    STACK_SIZE = 1 << 18,
    MAX_THREADS = 8,
    BROKEN = 99, /* the exit status of a program that could not do what it was to */
};

typedef void *volatile Slot;

#ifndef __cplusplus
typedef void AnyFunction();
#else
typedef void AnyFunction(...);

struct Element {
    long value;
    ~Element()
    {
        value = 0;
    }
};
struct alignas(32) AlignedElement : Element {
};
struct FirstBase {
    long value;
    virtual ~FirstBase() = default;
};
struct SecondBase {
    long value;
    virtual ~SecondBase() = default;
};
struct Derived : FirstBase, SecondBase {
};

extern "C" {
#endif
__attribute__((weak)) void __lsan_ignore_object(const void *block);
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t size);
__attribute__((weak)) void __lsan_unregister_root_region(const void *start, size_t size);
__attribute__((weak)) void __lsan_do_leak_check(void);
#ifdef __cplusplus
}
#endif

static volatile int forever = 1, zero, tids[MAX_THREADS], ready[MAX_THREADS];
static pthread_t threads[MAX_THREADS], endless_threads[MAX_THREADS];

/* Things to wait for, none of which ever comes. */
static int empty_pipe[2], full_pipe[2], quiet_socket[2], epoll_file, futex_word;
static char buffer[PAGE];
static FILE *empty_streams[MAX_THREADS];
static struct pollfd polled;
static struct epoll_event event;
static struct timespec far_future = {4000000000, 0};
static sigset_t unsent, no_signals;
static sem_t semaphore;
static pthread_barrier_t barrier;
static pthread_rwlock_t held_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t held_mutex = PTHREAD_MUTEX_INITIALIZER, mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static NOINLINE void require(int holds)
{
    if (!holds)
        _exit(BROKEN);
}

/* From glibc 2.38 on, exit() waits for the lock of a stream that another thread is reading. */
static FILE *open_empty_stream(void)
{
    FILE *stream = fdopen(empty_pipe[0], "r");
    if (__GLIBC_PREREQ(2, 38))
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
}

static NOINLINE void prepare(void)
{
    struct rlimit no_core = {0, 0};
    require(!setrlimit(RLIMIT_CORE, &no_core) && !pipe(empty_pipe) && !pipe(full_pipe) &&
            fcntl(full_pipe[1], F_SETPIPE_SZ, PAGE) == PAGE &&
            write(full_pipe[1], buffer, PAGE) == PAGE &&
            !socketpair(AF_UNIX, SOCK_STREAM, 0, quiet_socket));
    for (int i = 0; i < MAX_THREADS; i++)
        empty_streams[i] = open_empty_stream();
    epoll_file = epoll_create1(0);
    polled.fd = empty_pipe[0];
    sigaddset(&unsent, SIGUSR2);
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, MAX_THREADS + 1);
    pthread_rwlock_rdlock(&held_rwlock);
    pthread_mutex_lock(&held_mutex);
}

/* For `xrstor`: the vector registers as they are at the start. */
static const struct __attribute__((aligned(64))) {
    uint32_t before[6], mxcsr, after[1017];
} initial_vectors = {{0}, 0x1f80, {0}};

/* Clears what a thread that is interrupted in its own code might still need, as far as any scan can
 * tell: the registers that calls change, and the red zone. The caller must be no leaf. */
#define CLEAR_SCRATCH()                                                                            \
    __asm__ volatile("mov $0xe6, %%eax; xor %%edx, %%edx; xrstor %0;"                              \
                     "lea -256(%%rsp), %%rdi; mov $32, %%ecx; xor %%eax, %%eax; rep stosq;"        \
                     "xor %%esi, %%esi; xor %%r8d, %%r8d; xor %%r9d, %%r9d; xor %%r10d, %%r10d;"   \
                     "xor %%r11d, %%r11d"                                                          \
                     :                                                                             \
                     : "m"(initial_vectors)                                                        \
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0",        \
                       "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",     \
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc")

static NOINLINE void wipe_frames(void)
{
    char area[STACK_SIZE / 8];
    explicit_bzero(area, sizeof area);
}

/* Removes every stale copy of an address from this thread. */
#define WIPE()                                                                                     \
    do {                                                                                           \
        CLEAR_SCRATCH();                                                                           \
        wipe_frames();                                                                             \
        CLEAR_SCRATCH();                                                                           \
    } while (0)

/* Fills a frame with copies, so that whatever is laid over it later finds them in its gaps. */
#define SPREAD(block)                                                                              \
    Slot copies[400];                                                                              \
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++)                                    \
    copies[i] = block

/* Before a call that never returns, the compiler may drop what the caller holds in registers. */
#define MAY_RETURN(function)                                                                       \
    ({                                                                                             \
        Slot hidden = (void *)(function);                                                          \
        (AnyFunction *)hidden;                                                                     \
    })

#ifdef WITH_LSAN
#define CHECK_WITH_LSAN() __lsan_do_leak_check()
#else
#define CHECK_WITH_LSAN()
#endif

static NOINLINE Slot *map(size_t size, int flags, int file)
{
    void *start = mmap(NULL, size, READ_WRITE, flags, file, 0);
    require(start != MAP_FAILED);
    return (Slot *)start;
}

/* Without libc, so that no hook sees it. */
static NOINLINE Slot *map_unseen(void)
{
    long start = SYS_mmap;
    __asm__ volatile("mov %4, %%r10; mov $-1, %%r8; xor %%r9d, %%r9d; syscall"
                     : "+a"(start)
                     : "D"(0L), "S"((long)PAGE), "d"((long)READ_WRITE), "i"(PRIVATE)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    return (Slot *)start;
}

static NOINLINE Slot *map_file(int flags)
{
    int file = open(".", O_TMPFILE | O_RDWR, 0600);
    require(!ftruncate(file, PAGE));
    return map(PAGE, flags, file);
}

static NOINLINE Slot *attach_segment(void)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    void *start = shmat(id, NULL, 0);
    require(!shmctl(id, IPC_RMID, NULL));
    return (Slot *)start;
}

static NOINLINE Slot *slot_in_plugin(void *plugin, const char *name)
{
    require(plugin != NULL);
    return (Slot *)dlsym(plugin, name);
}

/* Returns when the function does, or when it switches to `contexts[0]`. */
static NOINLINE void run_coroutine(void (*function)(void), void *stack, ucontext_t contexts[2])
{
    getcontext(&contexts[1]);
    contexts[1].uc_stack.ss_sp = stack;
    contexts[1].uc_stack.ss_size = STACK_SIZE;
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], function, 0);
    swapcontext(&contexts[0], &contexts[1]);
}

static NOINLINE void handle(int signal, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(signal, &action, NULL);
}

static NOINLINE void run_handler(void (*function)(void), void *stack)
{
    stack_t alternate = {stack, 0, STACK_SIZE};
    require(!stack || !sigaltstack(&alternate, NULL));
    handle(SIGUSR1, (void (*)(int))function, SA_ONSTACK);
    raise(SIGUSR1);
}

static NOINLINE void exit_from_handler(__attribute__((unused)) int signal)
{
    exit(0);
}

static NOINLINE void raise_again(int signal)
{
    raise(signal);
}

static NOINLINE void start_thread(int index, void *(*function)(void *), void *argument, void *stack)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack)
        pthread_attr_setstack(&attributes, stack, 4 * STACK_SIZE);
    require(!pthread_create(&threads[index], &attributes, function, argument));
    pthread_attr_destroy(&attributes);
}

/* The letter that /proc gives, and 'Z' for a thread that is gone. */
static NOINLINE int state_of(int tid)
{
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
    int file = open(text, O_RDONLY);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? strrchr(text, ')')[2] : 'Z';
}

/* Waits until a thread has done its part, and has that state, unless it is 0. */
static NOINLINE void await_thread(int index, int state)
{
    while (!ready[index] || (state && state_of(tids[index]) != state))
        usleep(500);
}

static NOINLINE void *pause_forever(void *unused)
{
    while (forever)
        pause();
    return unused;
}

static NOINLINE void *note_tid(void *tid)
{
    Slot block = malloc(PAGE);
    free(block);
    *(volatile int *)tid = gettid();
    return NULL;
}

/* With glibc, the block lies in what was the lower part of a thread's stack. */
static NOINLINE Slot *allocate_over_stack(void)
{
    enum {
        SIZE = 120000 /* too little to be mapped */
    };
    static volatile int tid;
    tid = 0;
    Slot stack = malloc(SIZE);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    require(!pthread_create(&thread, &attributes, note_tid, (void *)&tid));
    while (!tid || state_of(tid) != 'Z')
        usleep(500);
    free(stack);
    return (Slot *)malloc(SIZE / 2);
}

/* Returns in the child, once the parent is gone. */
static NOINLINE void leave_to_child(void (*end)(int))
{
    pid_t parent = getpid();
    if (fork())
        end(0);
    while (getppid() == parent)
        usleep(500);
}

static NOINLINE void run_child(void)
{
    int status = 0;
    if (!fork())
        _exit(0);
    require(wait(&status) > 0 && !status);
}
