/* Linked into a program, this prints its highest RSS and the rest of its status as it exits. */
#include <fcntl.h>
#include <unistd.h>

__attribute__((destructor)) static void print_status(void)
{
    char text[4096];
    ssize_t length = read(open("/proc/self/status", O_RDONLY), text, sizeof text);
    if (length <= 0 || write(STDERR_FILENO, text, length) != length)
        _exit(1);
}
