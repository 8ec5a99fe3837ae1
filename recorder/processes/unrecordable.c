#include "recorder/processes/unrecordable.h"

#include "preload/wire/executable.h"
#include "recorder/symbols/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

static const struct {
    const char *reason, *remedy;
} texts[HT_UNRECORDABLE_COUNT] = {
    [HT_UNRECORDABLE_STATIC] = {"it is statically linked", "link it without -static"},
    [HT_UNRECORDABLE_GO] = {"it is a Go program, which allocates without the C library",
                            "use Go's own profiler, pprof"},
    [HT_UNRECORDABLE_SETUID] = {"it is setuid, setgid or has file capabilities",
                                "record a copy of it that has no such privileges"},
    [HT_UNRECORDABLE_ARCHITECTURE] = {"it is a 32-bit program, or one for another processor",
                                      "build it for this machine's 64-bit processor"},
    [HT_UNRECORDABLE_OTHER_LIBC] = {"it does not use glibc", "build it against glibc"},
    [HT_UNRECORDABLE_SANITIZER] =
        {"it is built with a sanitizer, such as ASan, that replaces malloc",
         "build it without -fsanitize"},
    [HT_UNRECORDABLE_LIBRARY_UNREADABLE] = {"its user may not read heaptrack-c's library",
                                            "install heaptrack-c where every user can read it"},
    [HT_UNRECORDABLE_OTHER_RECORDER] = {"another heaptrack-c records it"},
    [HT_UNRECORDABLE_KERNEL] = {"the kernel lacks MADV_WIPEONFORK, which came with Linux 4.14"},
    [HT_UNRECORDABLE_NO_RESOURCES] =
        {"the recorder ran out of descriptors (see ulimit -Hn) or memory"},
    [HT_UNRECORDABLE_SECCOMP] =
        {"it runs under a seccomp filter, which might kill it for connecting to the recorder"},
    [HT_UNRECORDABLE_NEVER_CONNECTED] = {"it never reached the recorder"},
    [HT_UNRECORDABLE_STALLED] = {"the recorder did not answer when it started"},
};

const char *ht_unrecordable_reason(HtUnrecordable unrecordable)
{
    return texts[unrecordable].reason;
}

const char *ht_unrecordable_remedy(HtUnrecordable unrecordable)
{
    return texts[unrecordable].remedy;
}

bool ht_unrecordable_is_go(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_go = ht_elf_has_section(file, ".go.buildinfo");
    close(file);
    return is_go;
}

HtUnrecordable ht_unrecordable_of_program(const char *path)
{
    HtUnrecordable unrecordable = ht_executable_inspect(AT_FDCWD, path);
    if (unrecordable == HT_UNRECORDABLE_STATIC && ht_unrecordable_is_go(path))
        return HT_UNRECORDABLE_GO;
    int file = unrecordable ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return unrecordable;
    if (ht_elf_find_function(file, "malloc", true) &&
        ht_elf_find_function(file, "__sanitizer_print_stack_trace", true))
        unrecordable = HT_UNRECORDABLE_SANITIZER;
    close(file);
    return unrecordable;
}
