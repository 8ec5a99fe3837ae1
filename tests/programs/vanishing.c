/* vanishing PLUGIN REPLACEMENT: deletes itself, loads a plugin by a relative path, leaves the
 * folder, and puts another file in the plugin's place. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef PLUGIN
void *PLUGIN(void)
{
    return malloc(321);
}
void *entry(void)
{
    return PLUGIN();
}
#else
__attribute__((noinline)) void after_deletion(void)
{
    free(malloc(123));
}

int main(int argc, char **argv)
{
    unlink(argv[0]);
    after_deletion();
    void *(*entry)(void) = dlsym(dlopen(argv[1], RTLD_NOW), "entry");
    free(entry());
    if (rename(argv[2], argv[1]) || chdir("/"))
        return 1;
    free(entry());
}
#endif
