// Unoptimised, main keeps its only pointers in locals, which exit's own frames then lie on top of.
// build: $CC -O0 -g $SRC -o $OUT
// exit: 0
// expect: main allocations=12 unfreed=1152 lost=1152
#include <stdlib.h>

int main(void)
{
    void *locals[12];
    for (int i = 0; i < 12; i++)
        locals[i] = malloc(96);
    return locals[0] == NULL;
}
