#include "tests/fuzz/importing.h"

#define SNAPSHOT(number, time, bytes, tree)                                                        \
    "#---\nsnapshot=" number "\ntime=" time "\nmem_heap_B=" bytes                                  \
    "\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=" tree "\n"

static GBytes *make_seed(void)
{
    static const char *const parts[] = {
        "desc: (none)\ncmd: ./a\ntime_unit: ms\n",
        SNAPSHOT("0", "5", "70", "empty"),
        SNAPSHOT("1", "9", "900", "peak"),
        "n3: 900 (heap allocation functions)\n n1: 800 0x10: f(int) (a.c:7)\n",
        "  n0: 700 0x20: main (a.c:9)\n n0: 90 0x30: ??? (in /lib/b.so)\n",
        " n0: 10 in 3 places, all below massif's threshold (1.00%)\n",
        SNAPSHOT("2", "20", "50", "detailed"),
        "n1: 50 (heap allocation functions)\n n0: 50 0x10: f(int) (a.c:7)\n",
        NULL,
    };
    char *text = g_strjoinv("", (char **)parts);
    return g_bytes_new_take(text, strlen(text));
}
