#include "recorder/obstacles.h"

#include "preload/wire/executable.h"
#include "recorder/symbols/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

static const struct {
    const char *reason, *remedy;
} obstacles[HT_OBSTACLE_COUNT] = {
    [HT_OBSTACLE_STATIC] = {"it is statically linked", "link it without -static"},
    [HT_OBSTACLE_SETUID] = {"it is setuid, setgid or has file capabilities",
                            "record a copy of it without them"},
    [HT_OBSTACLE_ARCHITECTURE] = {"it is a 32-bit program, or one for another processor",
                                  "build it for this machine's 64-bit processor"},
    [HT_OBSTACLE_OTHER_LIBC] = {"it does not use glibc", "build it against glibc"},
    [HT_OBSTACLE_SANITIZER] = {"it is built with a sanitizer, such as ASan, that replaces malloc",
                               "build it without -fsanitize"},
    [HT_OBSTACLE_OWN_MALLOC] = {"it defines its own malloc, which bypasses the hooks",
                                "link its allocator as a shared library, or leave it out"},
    [HT_OBSTACLE_LIBRARY_UNREADABLE] = {"its user may not read heaptrack-c's library",
                                        "install heaptrack-c where every user can read it"},
    [HT_OBSTACLE_OTHER_RECORDER] = {"another heaptrack-c records it"},
    [HT_OBSTACLE_KERNEL] = {"the kernel lacks MADV_WIPEONFORK"},
    [HT_OBSTACLE_NO_RESOURCES] = {"the recorder ran out of descriptors (see ulimit -Hn) or memory"},
    [HT_OBSTACLE_SECCOMP] = {"it runs under a seccomp filter, which might kill it for joining"},
    [HT_OBSTACLE_NEVER_CONNECTED] = {"it never reached the recorder"},
};

const char *ht_obstacle_reason(HtObstacle obstacle)
{
    return obstacles[obstacle].reason;
}

const char *ht_obstacle_remedy(HtObstacle obstacle)
{
    return obstacles[obstacle].remedy;
}

HtObstacle ht_obstacle_of_program(const char *path)
{
    HtObstacle obstacle = ht_executable_inspect(AT_FDCWD, path);
    int file = obstacle ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return obstacle;
    if (ht_elf_find_function(file, "malloc", true))
        obstacle = ht_elf_find_function(file, "__sanitizer_print_stack_trace", true)
                       ? HT_OBSTACLE_SANITIZER
                       : HT_OBSTACLE_OWN_MALLOC;
    close(file);
    return obstacle;
}
