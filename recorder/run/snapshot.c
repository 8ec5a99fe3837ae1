#include "recorder/run/snapshot.h"

#include "preload/wire/protocol.h"
#include "profile/base/error.h"
#include "recorder/system/mappings.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The run's shared page is named after the socket, and no program rewrites that name, as it may
 * its environment. */
static int connect_to_recorder_of(int pid)
{
    g_autoptr(GArray) mappings = ht_proc_read_mappings(pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const char *path = g_array_index(mappings, HtMapping, i).path;
        if (!g_str_has_prefix(path, "/memfd:" HT_SOCKET_PREFIX))
            continue;
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        size_t length =
            g_strlcpy(address.sun_path + 1, path + strlen("/memfd:"), sizeof address.sun_path - 1);
        int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        if (connect(connection, (struct sockaddr *)&address,
                    (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0)
            return connection;
        close(connection);
    }
    return -1;
}

bool ht_snapshot_request(int pid, const char *mark, HtSnapshot *snapshot, GError **error)
{
    if (kill(pid, 0) < 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       errno == ESRCH ? "there is no process %d"
                                      : "process %d is another user's; use sudo",
                       pid);
    int connection = connect_to_recorder_of(pid);
    if (connection < 0)
        return ht_fail(error, HT_ERROR_FAILED,
                       "process %d is not being recorded; start the program with heaptrack-c, and "
                       "give the program's own process id",
                       pid);
    HtRequest request = {.kind = mark ? HT_REQUEST_MARK : HT_REQUEST_SNAPSHOT, .own_pid = pid};
    struct iovec pieces[] = {{&request, sizeof request},
                             {(char *)mark, mark ? strnlen(mark, HT_REQUEST_TEXT_MAX) : 0}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = G_N_ELEMENTS(pieces)};
    bool answered = sendmsg(connection, &message, MSG_NOSIGNAL) > 0 &&
                    recv(connection, snapshot, sizeof *snapshot, 0) == sizeof *snapshot;
    close(connection);
    if (!answered)
        return ht_fail(error, HT_ERROR_FAILED,
                       "the recorder of process %d has ended, or is another user's", pid);
    snapshot->text[sizeof snapshot->text - 1] = '\0';
    return snapshot->taken || ht_fail(error, HT_ERROR_FAILED, "process %d was not %s: %s", pid,
                                      mark ? "marked" : "scanned", snapshot->text);
}
