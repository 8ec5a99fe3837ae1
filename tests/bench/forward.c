/* The least that a preloaded profiler can cost: hooks that only forward the call. */
#include <dlfcn.h>
#include <stdlib.h>

#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *next;                                                             \
        next ?: (next = dlsym(RTLD_NEXT, #name));                                                  \
    })

void *malloc(size_t size)
{
    return NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    return NEXT(calloc)(count, size);
}

void *realloc(void *block, size_t size)
{
    return NEXT(realloc)(block, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    return NEXT(posix_memalign)(block, alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return NEXT(aligned_alloc)(alignment, size);
}

void free(void *block)
{
    NEXT(free)(block);
}
