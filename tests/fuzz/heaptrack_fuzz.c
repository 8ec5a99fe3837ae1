#include "tests/fuzz/importing.h"

static GBytes *make_seed(void)
{
    static const char text[] = "v 10400 3\nX ./a -c one\ntwo\nI 1000 5e26b9\nS 6 leak:f\nA\n"
                               "s 2 /a\ns 4 main\ns 3 a.c\ns 3 f\ng\n"
                               "i 1100 1 2 3 b\ni 1200 1 4 3 7 2 3 8\ni 7f00 0\n"
                               "t 1 0\nt 2 1\nt 3 2\na 11c00 2\na 20 3\na 0 0\n"
                               "+ 0\n+ 1\n- 1\nc a\nR 427\n+ 1\n+ 2\n+ 1\n+ 1\nc 14\n- 0\n- 1\n"
                               "\n# strings: 4\n# ips: 3\n";
    return g_bytes_new_static(text, strlen(text));
}
