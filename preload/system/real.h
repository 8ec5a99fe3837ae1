/* The functions that the hooks stand in front of: the next definitions in load order. */
#pragma once

#include "preload/system/compiler.h"
#include "preload/system/linkage.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

#define HT_EXPORT __attribute__((visibility("default")))

int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);

#define HT_REAL_ALLOCATOR(X)                                                                       \
    X(malloc)                                                                                      \
    X(calloc)                                                                                      \
    X(realloc)                                                                                     \
    X(free)                                                                                        \
    X(posix_memalign)                                                                              \
    X(aligned_alloc)                                                                               \
    X(memalign)                                                                                    \
    X(valloc)                                                                                      \
    X(pvalloc)                                                                                     \
    X(malloc_usable_size)

/* Those that every process has. The operators of C++ may come and go with plugins, so their hooks
 * look them up themselves. */
#define HT_REAL_FUNCTIONS(X)                                                                       \
    HT_REAL_ALLOCATOR(X)                                                                           \
    X(mmap)                                                                                        \
    X(munmap)                                                                                      \
    X(mremap)                                                                                      \
    X(sbrk)                                                                                        \
    X(brk)                                                                                         \
    X(sigaction)                                                                                   \
    X(sigaltstack)                                                                                 \
    X(kill)                                                                                        \
    X(raise)                                                                                       \
    X(pthread_create)                                                                              \
    X(thrd_create)                                                                                 \
    X(pthread_attr_setstack)                                                                       \
    X(pthread_join)                                                                                \
    X(pthread_tryjoin_np)                                                                          \
    X(pthread_timedjoin_np)                                                                        \
    X(pthread_clockjoin_np)                                                                        \
    X(dlsym)                                                                                       \
    X(dlvsym)                                                                                      \
    X(dlopen)                                                                                      \
    X(pthread_setname_np)                                                                          \
    X(prctl)                                                                                       \
    X(syscall)                                                                                     \
    X(fork)                                                                                        \
    X(_Fork)                                                                                       \
    X(forkpty)                                                                                     \
    X(execve)                                                                                      \
    X(execveat)                                                                                    \
    X(execvpe)                                                                                     \
    X(posix_spawn)                                                                                 \
    X(posix_spawnp)                                                                                \
    X(system)                                                                                      \
    X(popen)                                                                                       \
    X(on_exit)                                                                                     \
    X(__cxa_atexit)                                                                                \
    X(__cxa_at_quick_exit)

#define HT_REAL_FIELD(name) __typeof__(name) *name;
typedef struct {
    HT_REAL_FUNCTIONS(HT_REAL_FIELD)
    void (*exit)(int), (*quick_exit)(int), (*_exit)(int); /* not marked as never returning */
    void (*abort)(void);
    void (*tail_free)(void *); /* for a hook that jumps to it; --cpu puts a frame in between */
    void (*siglongjmp)(void *, int), (*longjmp)(void *, int), (*__longjmp_chk)(void *, int);
    sighandler_t (*signal)(int, sighandler_t), (*sysv_signal)(int, sighandler_t),
        (*sigset)(int, sighandler_t);
    int (*fcloseall)(void);                     /* libc's own */
    int (*clock)(clockid_t, struct timespec *); /* the kernel's own, which nothing can fake */
} HtReal;

/* The modules that play a part. */
typedef struct {
    HtLinkMap *own, *libc, *allocator, *loader;
    HtLinkMap *last_initial; /* those after it are plugins */
    HtLinkMap *last_bound;   /* those after it are being loaded; under the loader's lock */
    bool preloaded;          /* rather than loaded by an attach, behind all others */
    bool sizes_blocks;       /* the allocator has a malloc_usable_size of its own */
    bool has_pvalloc;        /* likewise */
    /* The executable's, which come before the exported hooks; or NULL. */
    void *(*own_malloc)(size_t), *(*own_realloc)(void *, size_t);
    HtSpan own_span, libc_span, allocator_span, loader_span;
} HtKnownModules;

/* Hidden, so that a call names its slot, which is how cpu/place.c knows what was called. */
extern HtReal ht_real HT_HIDDEN;
extern HtKnownModules ht_known;

/* Fills in both. Allocates nothing, so no hook is called before it is done. */
void ht_real_resolve(void);

/* The next definition of a name: in any module, or in those that the program started with. */
void *ht_real_find(const char *name);
void *ht_real_find_initial(const char *name);

/* Whether it is C++'s library; and whether a name is one of its operators new and delete. */
bool ht_is_standard_library(const HtLinkMap *module);
bool ht_is_operator(const char *name);

/* Whether a name is such an operator, or looks like one of malloc's family. */
bool ht_is_allocator_name(const char *name);

/* The usable size of what may be no block, without a read that its realloc would not make too. */
size_t ht_suspect_usable_size(void *block);

/* CLOCK_MONOTONIC in microseconds. */
uint64_t ht_clock(void);

/* From now on, that is read to the last tick only, which never takes a system call. */
void ht_clock_use_coarse(void);
