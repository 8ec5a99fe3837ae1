/* Copies of this, with other digits in the function's name and in the build id, are distinct
 * plugins. */
#include <stdlib.h>

__attribute__((noipa)) static void plugin_00000000(void)
{
    void *volatile block = malloc(100);
    free(block);
}

void run_plugin(void)
{
    plugin_00000000();
}
