#include "tests/fuzz/importing.h"

static GBytes *make_seed(void)
{
    static const char text[] = "heap profile: 3: 700 [ 15: 2000] @ heapprofile\n"
                               " 2: 600 [ 4: 900] @ 0x51e3 0x53da 0x7f24a\n"
                               " 1: 100 [ 1: 100] @ 0x5304 0x53da 0x9\n"
                               " 0: 0 [ 10: 1000] @\n"
                               "\nMAPPED_LIBRARIES:\n"
                               "5000-6000 r-xp 00001000 00:00 1095 /bin/a b\n"
                               "7f000-80000 r-xp 00026000 00:00 14 /lib/libc.so.6\n"
                               "90000-91000 rw-p 00000000 00:00 0 [stack]\n";
    return g_bytes_new_static(text, strlen(text));
}
