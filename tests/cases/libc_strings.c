// Lets the C library allocate on the program's behalf in strdup, strndup, asprintf and getline.
// The printed number is the capacity that getline reallocated its buffer to.
// build: $CC -O2 -g -fno-builtin -fno-optimize-sibling-calls $SRC -o $OUT
// exit: 0
// stdout: capacity 102
// expect: use_strdup allocations=1 allocated=12 unfreed=12 lost=0
// expect: use_strndup allocations=1 allocated=6 unfreed=6 lost=0
// expect: use_asprintf unfreed=11 lost=0
// expect: first_line_buffer allocations=1 allocated=16 unfreed=0
// expect: use_getline allocations=1 allocated=102 unfreed=102 lost=0
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))

char *kept[3], *line;
size_t capacity = 16;

NOINLINE void use_strdup(void)
{
    kept[0] = strdup("hello world");
}
NOINLINE void use_strndup(void)
{
    kept[1] = strndup("hello world", 5);
}
NOINLINE int use_asprintf(void)
{
    return asprintf(&kept[2], "%s-%d", "item", 12345);
}
NOINLINE void first_line_buffer(void)
{
    line = malloc(capacity);
}
NOINLINE ssize_t use_getline(FILE *in)
{
    return getline(&line, &capacity, in);
}

int main(void)
{
    static char text[101], stream_buffer[4096];
    memset(text, 'x', 100);
    text[100] = '\n';
    FILE *in = fmemopen(text, sizeof text, "r");
    setvbuf(in, stream_buffer, _IOFBF, sizeof stream_buffer);

    use_strdup();
    use_strndup();
    first_line_buffer();
    if (use_asprintf() != 10 || use_getline(in) != 101)
        return 1;
    fclose(in);
    printf("capacity %zu\n", capacity);
}
