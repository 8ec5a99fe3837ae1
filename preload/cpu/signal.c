/* Shares the signal with glibc, which carries out setuid with it. The handler stays for good, since
 * a timer may fire until it is deleted. */
#include "preload/cpu/switch.h"

#include "preload/system/seccomp.h"
#include "preload/wire/system.h"

#include <string.h>

typedef void Handler(int signal, siginfo_t *details, void *context);
typedef int Sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static Handler *_Atomic displaced;
static Sigaction *_Atomic set_action; /* libc's inner function, which takes any signal */

bool ht_cpu_take_signal(void)
{
    set_action = set_action ?: (Sigaction *)ht_linkage_find(ht_known.libc, "__libc_sigaction");
    struct sigaction action = {.sa_sigaction = ht_switch_on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
                     old;
    memset(&action.sa_mask, UINT8_MAX, sizeof action.sa_mask);
    if (!set_action ||
        HT_SYSTEM(rt_sigaction, HT_SAMPLE_SIGNAL, NULL, &old, HT_SIGNAL_MASK_SIZE) < 0)
        return false;
    /* The kernel's structure begins with the handler too. */
    if (old.sa_sigaction == action.sa_sigaction)
        return true;
    displaced = old.sa_sigaction;
    return ht_seccomp_allows(SYS_rt_sigaction) && set_action(HT_SAMPLE_SIGNAL, &action, NULL) == 0;
}

static void send_again(void)
{
    long pid = HT_SYSTEM(getpid), tid = HT_SYSTEM(gettid);
    HT_SYSTEM(tgkill, pid, tid, HT_SAMPLE_SIGNAL);
}

void ht_cpu_on_other_signal(int signal, siginfo_t *details, void *context)
{
    Handler *handler = displaced;
    if ((void *)handler == SIG_DFL) {
        set_action(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        send_again();
    } else if ((void *)handler != SIG_IGN) {
        handler(signal, details, context);
    }
}

void ht_cpu_discard_signal(void)
{
    uint64_t signals = HT_SAMPLE_SIGNAL_BIT;
    siginfo_t details = {0};
    if (HT_SYSTEM(rt_sigtimedwait, &signals, &details, &(struct timespec){0}, sizeof signals) > 0 &&
        details.si_code != SI_TIMER)
        send_again();
}
