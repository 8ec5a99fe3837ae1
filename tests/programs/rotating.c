/* Rotates a table of pointers for ever, so that some are always only in memmove's vector registers.
 * It ends once the file "end" exists. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COUNT = 100000
};
void **table;

int main(void)
{
    table = aligned_alloc(64, COUNT * sizeof *table);
    for (int i = 0; i < COUNT; i++)
        table[i] = malloc(24);
    dprintf(1, "%d\n", getpid());
    while (access("end", F_OK) != 0) {
        void *volatile first = table[0];
        memmove(table, table + 1, (COUNT - 1) * sizeof *table);
        table[COUNT - 1] = first;
    }
    puts("well");
}
