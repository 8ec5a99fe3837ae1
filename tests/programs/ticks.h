/* Lets a test program wait for the recorder's clock. A sleep alone does not part two events in the
 * recording: the second keeps the time of the first unless the recorder has run in between.
 * Nothing here allocates. It needs the top of the source tree among the include folders. */
#pragma once

#include "preload/wire/protocol.h"
#include "preload/wire/shared.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline const HtRunPage *find_run_page(void)
{
    static char maps[1 << 16];
    int file = open("/proc/self/maps", O_RDONLY);
    size_t length = 0;
    for (ssize_t more; (more = read(file, maps + length, sizeof maps - 1 - length)) > 0;)
        length += (size_t)more;
    close(file);
    maps[length] = '\0';
    const char *line = strstr(maps, "/memfd:" HT_SOCKET_PREFIX);
    if (!line)
        abort();
    while (line > maps && line[-1] != '\n')
        line--;
    return (const HtRunPage *)strtoul(line, NULL, 16);
}

/* The next event is then at least that much later than the last. The program must be recorded. */
static inline void let_time_pass(useconds_t microseconds)
{
    const HtRunPage *page = find_run_page();
    uint32_t tick = page->tick;
    usleep(microseconds);
    while (page->tick == tick)
        usleep(1000);
}
