// Is linked to libunwind, uses it itself, and throws.
#define UNW_LOCAL_ONLY
#include <cstdio>
#include <cstdlib>
#include <libunwind.h>

extern "C" __attribute__((noinline)) int count_frames()
{
    unw_context_t context;
    unw_cursor_t cursor;
    std::free(std::malloc(55));
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    int count = 0;
    while (unw_step(&cursor) > 0)
        count++;
    throw count;
}

int main()
{
    try {
        count_frames();
    } catch (int count) {
        void *frames[32];
        std::printf("%d %d\n", count, unw_backtrace(frames, 32));
    }
}
