/* annotated pause|pools|lsan: uses heaptrack-c.h, and the names that heaptrack and LeakSanitizer
 * have. */
#include <heaptrack-c.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))
#define WEAK __attribute__((weak))

WEAK void heaptrack_malloc(void *object, size_t size);
WEAK void heaptrack_realloc(void *old, size_t size, void *object);
WEAK void heaptrack_free(void *object);
WEAK void __lsan_ignore_object(const void *block);
WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);

void **volatile holder, *volatile dropped;

NOINLINE void *outside(size_t size)
{
    return calloc(1, size);
}
NOINLINE void *inside(size_t size)
{
    return calloc(1, size);
}

static void pause_and_mark(void)
{
    holder = outside(64);
    heaptrack_c_resume();
    heaptrack_c_mark("first 'mark'");
    holder[1] = inside(100);
    void *freed_in_pause = inside(200);
    heaptrack_c_mark("second");
    dropped = inside(400);
    heaptrack_c_pause();
    free(freed_in_pause);
    free(outside(1000));
    dropped = NULL;
}

NOINLINE void *make_arena(void)
{
    return calloc(1, 100000);
}
NOINLINE void carve(char *place, size_t size)
{
    heaptrack_c_pool_alloc(place, size);
}
NOINLINE void carve_as_heaptrack(char *place)
{
    heaptrack_malloc(place, 300);
}
NOINLINE void move_as_heaptrack(char *old, char *place)
{
    heaptrack_realloc(old, 500, place);
}

static void use_pools(void)
{
    char *arena = make_arena();
    for (int i = 0; i < 90; i++)
        carve(arena + 1000 * (89 - i), 1000);
    heaptrack_c_pool_free(arena);
    heaptrack_c_pool_free(arena + 5000);
    free(arena); /* with the rest */

    char *forgotten = make_arena();
    carve(forgotten + 64, 10);
    heaptrack_c_pool_free(forgotten + 64);

    static char fixed[4000];
    carve_as_heaptrack(fixed + 16);
    carve_as_heaptrack(fixed + 1000);
    move_as_heaptrack(fixed + 1000, fixed + 2000);
    heaptrack_free(fixed + 16);
}

static void excuse_leaks(void)
{
    holder = inside(100);
    holder[0] = inside(200);
    __lsan_ignore_object((char *)holder + 50);
    __lsan_disable();
    __lsan_disable();
    __lsan_enable();
    dropped = inside(400);
    __lsan_enable();
    dropped = outside(800);
    __lsan_ignore_object(dropped);
    free(dropped);
    dropped = outside(800); /* at the same address, but no longer excused */
    dropped = holder = NULL;
}

int main(int argc, char **argv)
{
    (strcmp(argv[1], "pause") == 0   ? pause_and_mark
     : strcmp(argv[1], "pools") == 0 ? use_pools
                                     : excuse_leaks)();
}
