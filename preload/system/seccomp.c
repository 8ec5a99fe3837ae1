#include "preload/system/seccomp.h"

#include "preload/system/compiler.h"
#include "preload/wire/bpf.h"
#include "preload/wire/registers.h"
#include "preload/wire/system.h"

#include <linux/audit.h>
#include <stdatomic.h>
#include <string.h>

/* The kernel takes half as many instructions from one thread. */
enum {
    MAX_FILTERS = 1024,
    MAX_INSTRUCTIONS = 65536,
};

static HT_LARGE struct {
    _Atomic uint32_t count, instruction_count;
    struct {
        uint32_t first, length; /* a length of 0 allows nothing */
        _Atomic bool active;
    } filters[MAX_FILTERS];
    struct sock_filter instructions[MAX_INSTRUCTIONS];
} sandbox;

static bool allows(long number, const long *arguments)
{
    struct seccomp_data call = {(int)number, HT_AUDIT_ARCH, (uintptr_t)allows};
    memcpy(call.args, arguments, sizeof call.args);
    uint32_t count = sandbox.count;
    if (count > MAX_FILTERS)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!sandbox.filters[i].active)
            continue;
        uint32_t action = ht_bpf_run(&sandbox.instructions[sandbox.filters[i].first],
                                     sandbox.filters[i].length, &call) &
                          SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool ht_seccomp_allows(long number)
{
    return allows(number, (long[6]){0});
}

static long call_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
    return allows(number, (long[]){a, b, c, d, e, f})
               ? ht_system_call_directly(number, a, b, c, d, e, f)
               : -EPERM;
}

uint32_t ht_seccomp_add(const struct sock_fprog *program)
{
    uint32_t length = program ? program->len : 0, filter = sandbox.count++;
    uint32_t first = atomic_fetch_add(&sandbox.instruction_count, length);
    if (filter < MAX_FILTERS) {
        if (length && first + length <= MAX_INSTRUCTIONS) {
            memcpy(&sandbox.instructions[first], program->filter, length * sizeof *program->filter);
            sandbox.filters[filter].first = first;
            sandbox.filters[filter].length = length;
        }
        sandbox.filters[filter].active = true;
    }
    ht_system_gate = call_if_allowed;
    return filter;
}

void ht_seccomp_drop(uint32_t filter)
{
    if (filter < MAX_FILTERS)
        sandbox.filters[filter].active = false;
}
