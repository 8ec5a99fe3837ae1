/* Lets a program talk to heaptrack-c. Nothing is linked: without the recorder, each call is a test
 * of one pointer. All of them may be called from any thread.
 *
 *     heaptrack_c_mark("loaded");      a named moment, for `--from mark:loaded`
 *     heaptrack_c_pause();             stop recording allocations in this process, and
 *     heaptrack_c_resume();            start again; `record --paused` begins paused
 *     heaptrack_c_pool_alloc(p, n);    an object of the program's own allocator, and
 *     heaptrack_c_pool_free(p);        its release
 *
 * A heap block stops counting from the moment that a pool object is reported inside it, and takes
 * the objects that are left in it along when it is freed. */
#ifndef HEAPTRACK_C_H
#define HEAPTRACK_C_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases only add to its end. */
struct heaptrack_c_api {
    void (*mark)(const char *name);
    void (*pause)(void);
    void (*resume)(void);
    void (*pool_alloc)(void *object, size_t size);
    void (*pool_free)(void *object);
};

/* By dlsym, because a weak reference stays null in an executable that is not position-independent.
 */
static __inline__ const struct heaptrack_c_api *heaptrack_c_find_api(void)
{
    static const struct heaptrack_c_api absent = {NULL, NULL, NULL, NULL, NULL};
    static const struct heaptrack_c_api *found;
    const struct heaptrack_c_api *api = __atomic_load_n(&found, __ATOMIC_ACQUIRE);
    if (!api) {
        api = (const struct heaptrack_c_api *)dlsym(NULL, "heaptrack_c_api_1");
        if (!api) {
            (void)dlerror();
            api = &absent;
        }
        __atomic_store_n(&found, api, __ATOMIC_RELEASE);
    }
    return api == &absent ? NULL : api;
}

/* Macros, so that a pool object's stack begins in the program's own function. */
#define HEAPTRACK_C_CALL(call)                                                                     \
    do {                                                                                           \
        const struct heaptrack_c_api *heaptrack_c_api_ = heaptrack_c_find_api();                   \
        if (heaptrack_c_api_)                                                                      \
            heaptrack_c_api_->call;                                                                \
    } while (0)

#define heaptrack_c_mark(name) HEAPTRACK_C_CALL(mark(name))
#define heaptrack_c_pause() HEAPTRACK_C_CALL(pause())
#define heaptrack_c_resume() HEAPTRACK_C_CALL(resume())
#define heaptrack_c_pool_alloc(object, size) HEAPTRACK_C_CALL(pool_alloc(object, size))
#define heaptrack_c_pool_free(object) HEAPTRACK_C_CALL(pool_free(object))

#ifdef __cplusplus
}
#endif

#endif
