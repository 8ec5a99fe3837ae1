/* cpu_hazards MODE: does something that a profiler's signal could disturb, while it computes in
 * `work`. It exits with 0 if all went as it does alone. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

static void fail(const char *what)
{
    fprintf(stderr, "not so: %s\n", what);
    _exit(1);
}

/* Some 100 ms. It keeps values in both kinds of register, and in errno. */
NOINLINE void work(void)
{
    double sum = 0;
    long count = 0;
    errno = EDOM;
    for (; count < 80000000; count++)
        __asm__ volatile("addsd %1, %0" : "+x"(sum) : "x"(1.0) : "memory");
    REQUIRE(sum == (double)count && errno == EDOM);
}

static void *work_in_thread(void *unused)
{
    work();
    return unused;
}

static void run_thread(void *(*routine)(void *), size_t stack_size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    REQUIRE(pthread_create(&thread, &attributes, routine, NULL) == 0);
    pthread_join(thread, NULL);
}

/* Nearly all of its time is in calls that sleep, and that no SA_RESTART restarts. */
static void sleeps(void)
{
    int events = epoll_create1(0);
    struct timespec instant = {0, 1000};
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_TIMERSLACK, 1);
    for (int i = 0; i < 5000; i++) {
        REQUIRE(nanosleep(&instant, NULL) == 0);
        REQUIRE(ppoll(NULL, 0, &instant, &none) == 0);
        REQUIRE(epoll_pwait2(events, &(struct epoll_event){0}, 1, &instant, NULL) == 0);
    }
    /* A pending signal would end these early. */
    static char buffer[32 << 20];
    FILE *zeros = fopen("/dev/zero", "r");
    for (int i = 0; i < 8; i++)
        REQUIRE(read(fileno(zeros), buffer, sizeof buffer) == sizeof buffer);
    work();
}

static volatile sig_atomic_t calls;

static void count_call(int signal, siginfo_t *details, void *context)
{
    REQUIRE(signal == SIGPROF && details->si_code == SI_KERNEL && context);
    calls++;
}

static void count_tick(__attribute__((unused)) int signal)
{
    calls++;
}

static void own_profiler(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        REQUIRE(sigaction(signal, NULL, &action) < 0 || action.sa_handler == SIG_DFL ||
                action.sa_handler == SIG_IGN);
    }
    struct itimerval timer = {{0, 10000}, {0, 10000}}, old;
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = count_call, .sa_flags = SA_SIGINFO}, 0);
    REQUIRE(setitimer(ITIMER_PROF, &timer, &old) == 0 && !old.it_value.tv_usec);
    do
        work();
    while (calls < 5);
}

static void all_blocked(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    int file = signalfd(-1, &all, SFD_NONBLOCK);
    run_thread(work_in_thread, 1 << 20);
    work();
    REQUIRE(sigpending(&pending) == 0 && sigisemptyset(&pending));
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
    REQUIRE(read(file, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) < 0);
}

static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *start;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &start, &(size_t){0});
    pthread_attr_destroy(&attributes);
    volatile char filler[(char *)__builtin_frame_address(0) - (char *)start - 512];
    filler[0] = 0;
    work();
    return filler[0] ? NULL : unused;
}

static void small_stack(void)
{
    run_thread(fill_stack, 16 << 10);
}

static void coroutine(void)
{
    static struct {
        char below[8192], stack[512];
    } memory;
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory.stack, .ss_size = sizeof memory.stack};
    inner.uc_link = &outer;
    makecontext(&inner, work, 0);
    swapcontext(&outer, &inner);
    for (size_t i = 0; i < sizeof memory.below; i++)
        REQUIRE(!memory.below[i]);
}

static stack_t guarded_stack(size_t size)
{
    char *start = mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    mprotect(start, 4096, PROT_NONE);
    return (stack_t){.ss_sp = start + 4096, .ss_size = size};
}

static stack_t given;

static void work_in_handler(__attribute__((unused)) int signal)
{
    volatile char filler[2048];
    filler[0] = 0;
    REQUIRE((size_t)((char *)filler - (char *)given.ss_sp) < given.ss_size);
    work();
}

static void signal_stack(void)
{
    stack_t old;
    struct sigaction action = {.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    given = guarded_stack(8192);
    REQUIRE(sigaltstack(&given, &old) == 0 && old.ss_flags == SS_DISABLE && !old.ss_sp);
    work();
    raise(SIGUSR1);
    REQUIRE(sigaction(SIGUSR1, NULL, &action) == 0 && !*(unsigned long *)&action.sa_mask);
    REQUIRE(sigaltstack(&old, &old) == 0 && old.ss_sp == given.ss_sp);
    munmap(given.ss_sp, given.ss_size);
    work();
    REQUIRE(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
}

static void tiny_signal_stack(void)
{
    given = guarded_stack(2048);
    REQUIRE(sigaltstack(&given, NULL) == 0);
    work();
}

enum {
    STACK_SIZE = 64 << 10
};

static char *install(char *start)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = start, .ss_size = STACK_SIZE}, NULL) == 0);
    return start;
}

/* Blocks that have taken the place of a freed one, and must stay as they are. */
static char *successors[4];

static void take_place(size_t size)
{
    for (size_t i = 0; i < sizeof successors / sizeof *successors; i++)
        successors[i] = memset(malloc(size), 1, size);
}

static void work_and_check(size_t size)
{
    work();
    for (size_t i = 0; i < sizeof successors / sizeof *successors; i++) {
        REQUIRE(!memchr(successors[i], 0, size));
        free(successors[i]);
    }
}

/* Each stays installed. No part of it may be written to once it is someone else's. */
static void freed_signal_stack(void)
{
    free(install(malloc(STACK_SIZE)));
    take_place(STACK_SIZE);
    work_and_check(STACK_SIZE);

    free(install((char *)malloc(STACK_SIZE + 4096) + 4096) - 4096);
    take_place(STACK_SIZE + 4096);
    work_and_check(STACK_SIZE + 4096);

    void *moved = realloc(install(malloc(STACK_SIZE)), 1 << 24);
    take_place(STACK_SIZE);
    work_and_check(STACK_SIZE);
    free(moved);

    munmap(install(guarded_stack(STACK_SIZE).ss_sp), STACK_SIZE);
    work();
}

static atomic_bool is_freed;

static void *free_for_other(void *stack)
{
    free(stack);
    take_place(STACK_SIZE);
    is_freed = true;
    return NULL;
}

/* Its owner is running at that moment. It is sampled again once it has a new one. */
static void others_signal_stack(void)
{
    pthread_t thread;
    mallopt(M_ARENA_MAX, 1);
    pthread_create(&thread, NULL, free_for_other, install(malloc(STACK_SIZE)));
    while (!is_freed)
        continue;
    pthread_join(thread, NULL);
    work_and_check(STACK_SIZE);
    install(guarded_stack(STACK_SIZE).ss_sp);
    work();
}

/* A timer on the thread's clock fires at the same ticks as the sampler's, and is delivered first.
 */
static void own_thread_timer(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
    timer_t timer;
    signal(SIGPROF, count_tick);
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 100000}, {0, 100000}}, NULL);
    work();
}

/* Not every glibc loads the call's number just before the call, as this does. */
#define WAIT_FOR_EVER(number, first, second, third)                                                \
    ({                                                                                             \
        long result;                                                                               \
        __asm__ volatile("xor %%r10d, %%r10d; xor %%r8d, %%r8d; mov %4, %%eax; syscall"            \
                         : "=a"(result)                                                            \
                         : "D"(first), "S"(second), "d"((long)(third)), "i"(number)                \
                         : "rcx", "r8", "r10", "r11", "memory");                                   \
        result;                                                                                    \
    })

enum {
    MOST_FILES = 20000
};

static size_t allow_files(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_max, MOST_FILES);
}

/* It spends so long in the kernel that the timer is often due as the call goes to sleep. */
static long wait_for_input(int call)
{
    static struct pollfd files[MOST_FILES];
    static uint64_t bits[MOST_FILES / 64];
    static size_t count;
    if (!count) {
        count = allow_files() / 64 * 64 - 64;
        for (size_t i = 0; i < count; i++)
            files[i] = (struct pollfd){call == SYS_select ? dup(0) : 0, POLLIN};
    }
    for (size_t i = 0; i < count; i++)
        bits[files[i].fd / 64] |= UINT64_C(1) << files[i].fd % 64;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    return call == SYS_poll    ? WAIT_FOR_EVER(SYS_poll, files, count, -1)
           : call == SYS_ppoll ? WAIT_FOR_EVER(SYS_ppoll, files, count, 0)
                               : WAIT_FOR_EVER(SYS_select, files[count - 1].fd + 1, bits, 0);
}

static void answer_lines(int call)
{
    do
        REQUIRE(wait_for_input(call) > 0);
    while (read(STDIN_FILENO, &(char){0}, 1) == 1);
    puts("well");
}

static void polls(void)
{
    answer_lines(SYS_poll);
}

static void ppolls(void)
{
    signal(SIGPIPE, SIG_IGN);
    answer_lines(SYS_ppoll);
}

/* Its only handler cannot interrupt it. */
static void selects(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGUSR1, count_tick);
    answer_lines(SYS_select);
}

static void remove_handler(int number)
{
    signal(number, SIG_DFL);
}

/* The handler blocks samples, so one that is due arrives after it, when it has left no trace. */
static void is_interrupted(void)
{
    struct sigaction action = {.sa_handler = remove_handler};
    memset(&action.sa_mask, UINT8_MAX, sizeof action.sa_mask);
    do
        sigaction(SIGUSR1, &action, NULL);
    while (wait_for_input(SYS_ppoll) == -EINTR);
    puts("well");
}

static atomic_bool has_begun;

static void *wait_in_thread(void *unused)
{
    has_begun = true;
    for (;;)
        pause();
    return unused;
}

/* The other thread takes the signal if a sample has the main thread block it. */
static void is_interrupted_beside_thread(void)
{
    signal(SIGUSR1, count_tick);
    pthread_create(&(pthread_t){0}, NULL, wait_in_thread, NULL);
    while (!has_begun)
        sched_yield();
    while (wait_for_input(SYS_poll) == -EINTR)
        continue;
    puts("well");
}

/* Its registers are those of a call that is about to be restarted after a stop. It goes on until
 * samples have come back from there without sigreturn, which shows in rcx. */
static void seems_to_restart(void)
{
    double sum = 0;
    for (long count = 1, returns = 0; returns < 3; count++) {
        long rax = SYS_restart_syscall, rdx = count, rsi = 1, rdi = 2, rcx, place;
        char carry;
        __asm__ volatile("lea 1f(%%rip), %1; lea 2(%1), %0; stc; pause\n"
                         "1: setc %2; addsd %8, %3"
                         : "=&c"(rcx), "=&r"(place), "=&r"(carry), "+x"(sum), "+a"(rax), "+d"(rdx),
                           "+S"(rsi), "+D"(rdi)
                         : "x"(1.0)
                         : "r11");
        REQUIRE(carry && sum == (double)count && rax == SYS_restart_syscall && rdx == count &&
                rsi == 1 && rdi == 2);
        returns += rcx == place;
    }
    work();
}

static void reads_clock(void)
{
    for (int i = 0; i < 5000000; i++)
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

static atomic_int ending;

static void *work_until_told(void *unused)
{
    while (!ending)
        work();
    return unused;
}

/* glibc's signal for this is the sampler's. */
static void changes_user(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_until_told, NULL);
    for (int i = 0; i < 20; i++)
        REQUIRE(setgid(getgid()) == 0);
    work();
    ending = 1;
    pthread_join(thread, NULL);
}

/* Works now and then, until its input ends. */
static void serves(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 200) == 0)
        work();
    puts("well");
}

static void exits_while_busy(void)
{
    for (int i = 0; i < 2; i++)
        pthread_create(&(pthread_t){0}, NULL, work_until_told, NULL);
    work();
}

/* The loader, the vDSO, the hooks, and prologues. */
static void everywhere(void)
{
    for (int i = 0; i < 150; i++) {
        void *library = dlopen("libm.so.6", RTLD_NOW);
        REQUIRE(library && dlclose(library) == 0);
        for (int j = 0; j < 10000; j++) {
            clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
            free(j % 8 ? NULL : malloc(8));
        }
    }
    work();
}

static void forbid(unsigned number)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void no_sigreturn(void)
{
    forbid(SYS_rt_sigreturn);
    work();
    run_thread(work_in_thread, 1 << 20);
}

static void no_perf(void)
{
    forbid(SYS_perf_event_open);
    run_thread(work_in_thread, 1 << 20);
}

static void no_timers(void)
{
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0});
    run_thread(work_in_thread, 1 << 20);
}

static void blocks_by_system_call(void)
{
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(unsigned long){~0ul}, NULL, 8);
    work();
    work();
}

/* Ends as Go's programs do, and says how many microseconds no sample has. The recorder has looked
 * at the process by the time that a child of it has joined. */
static void raw_exit(void)
{
    clock_t start = clock();
    blocks_by_system_call();
    dprintf(STDOUT_FILENO, "%ld\n", clock() - start);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0));
}

/* The signal is pending as the new program starts, which has no handler for it yet. */
static void exec_with_pending(void)
{
    blocks_by_system_call();
    execl("/proc/self/exe", "cpu_hazards", "unblocks", NULL);
    fail("exec");
}

static void unblocks(void)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(unsigned long){0}, NULL, 8);
    work();
}

static int spin(__attribute__((unused)) void *unused)
{
    for (;;)
        ending = 1;
}

static void raw_thread(void)
{
    static char stack[4096];
    clone(spin, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, NULL);
    while (!ending)
        work();
}

/* The block's only pointer is in a register while samples are taken. */
NOINLINE void lose(void)
{
    register void *block __asm__("r15") = malloc(4321);
    __asm__ volatile("" : "+r"(block));
    work();
    __asm__ volatile("xor %0, %0" : "+r"(block));
}

static void leak_on_signal_stack(void)
{
    given = guarded_stack(64 << 10);
    sigaltstack(&given, NULL);
    lose();
}

static void exit_with_block(__attribute__((unused)) int signal)
{
    void *volatile block = malloc(1234);
    work();
    exit(!block);
}

/* The handler asks for a signal stack, and gets the sampler's. */
static void exit_in_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = exit_with_block, .sa_flags = SA_ONSTACK},
              0);
    raise(SIGUSR1);
}

#define MODE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {
    MODE(sleeps),
    MODE(own_profiler),
    MODE(all_blocked),
    MODE(small_stack),
    MODE(coroutine),
    MODE(signal_stack),
    MODE(tiny_signal_stack),
    MODE(freed_signal_stack),
    MODE(others_signal_stack),
    MODE(own_thread_timer),
    MODE(polls),
    MODE(ppolls),
    MODE(selects),
    MODE(is_interrupted),
    MODE(is_interrupted_beside_thread),
    MODE(seems_to_restart),
    MODE(reads_clock),
    MODE(changes_user),
    MODE(exits_while_busy),
    MODE(everywhere),
    MODE(no_sigreturn),
    MODE(no_perf),
    MODE(no_timers),
    MODE(blocks_by_system_call),
    MODE(exec_with_pending),
    MODE(unblocks),
    MODE(raw_exit),
    MODE(raw_thread),
    MODE(lose),
    MODE(leak_on_signal_stack),
    MODE(exit_in_handler),
    MODE(serves),
};

int main(int count, char **words)
{
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(words[count - 1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
