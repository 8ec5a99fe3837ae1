#include "recorder/attach/target.h"

#include "preload/wire/executable.h"
#include "profile/base/error.h"
#include "profile/base/text.h"
#include "recorder/processes/unrecordable.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/system/mappings.h"
#include "recorder/system/procfs.h"
#include "recorder/system/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

bool ht_target_fail_for_permission(int pid, GError **error)
{
    int debugger = ht_proc_status_number(pid, "TracerPid");
    if (debugger)
        return ht_fail(error, HT_ERROR_FAILED,
                       "process %d is tracing it; detach that debugger first", debugger);
    if (kill(pid, 0) < 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "it is another user's; run heaptrack-c as that user, or with sudo");
    g_autofree char *scope = NULL;
    if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
        atoi(scope) > 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "Yama forbids ptrace (kernel.yama.ptrace_scope is %d); use sudo, or "
                       "'sudo sysctl kernel.yama.ptrace_scope=0'",
                       atoi(scope));
    return ht_fail(
        error, HT_ERROR_FAILED,
        "ptrace is not permitted; use sudo, or in a container add the capability SYS_PTRACE");
}

static uint64_t find_system_call(int pid, uint64_t function)
{
    char code[32];
    int memory = ht_proc_open(pid, "mem");
    ssize_t length = pread(memory, code, sizeof code, (off_t)function);
    close(memory);
    const char *found =
        length > 0 ? memmem(code, (size_t)length, HT_SYSTEM_CALL_CODE, HT_SYSTEM_CALL_SIZE) : NULL;
    return found ? function + (uint64_t)(found - code) : 0;
}

static bool read_libc(HtTarget *target, const HtMapping *libc, GError **error)
{
    int file = ht_proc_open_mapped(target->pid, libc);
    if (file < 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "its libc has been replaced since it started; use sudo");
    uint64_t getpid_address = libc->start + ht_elf_find_function(file, "getpid", true);
    target->dlopen = libc->start + ht_elf_find_function(file, "dlopen", true);
    target->dlsym = libc->start + ht_elf_find_function(file, "dlsym", true);
    target->errno_location = libc->start + ht_elf_find_function(file, "__errno_location", true);
    close(file);
    if (target->dlopen == libc->start)
        return ht_fail(error, HT_ERROR_FAILED,
                       "its glibc is too old; heaptrack-c needs 2.35 or later");
    target->system_call = find_system_call(target->pid, getpid_address);
    return target->system_call || ht_target_fail_for_permission(target->pid, error);
}

bool ht_target_examine(HtTarget *target, int pid, GError **error)
{
    *target = (HtTarget){pid};
    HtProcStatus status;
    if (!ht_proc_status(pid, &status) || status.state == 'Z')
        return ht_fail(error, HT_ERROR_FAILED, "there is no such process");
    if (status.state == 'T')
        return ht_fail(error, HT_ERROR_FAILED, "it is stopped; continue it with 'kill -CONT %d'",
                       pid);
    g_autoptr(GArray) mappings = ht_proc_read_mappings(pid);
    if (mappings->len == 0)
        return ht_target_fail_for_permission(pid, error);

    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    HtUnrecordable unrecordable = ht_unrecordable_of_program(executable);
    if (unrecordable && unrecordable != HT_UNRECORDABLE_SETUID)
        return ht_fail(error, HT_ERROR_FAILED, "%s; %s", ht_unrecordable_reason(unrecordable),
                       ht_unrecordable_remedy(unrecordable));
    for (size_t i = 0; i < mappings->len; i++) {
        const HtMapping *mapping = &g_array_index(mappings, HtMapping, i);
        if (ht_mapping_begins_module(mappings, i) &&
            g_str_equal(ht_text_base_name(mapping->path), "libc.so.6"))
            return read_libc(target, mapping, error);
    }
    return ht_fail(error, HT_ERROR_FAILED,
                   "it has not loaded glibc; if it is still starting, try again");
}
