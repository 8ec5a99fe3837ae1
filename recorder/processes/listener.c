#include "recorder/processes/listener.h"

#include "profile/base/error.h"
#include "recorder/system/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_SILENT_OUTSIDERS = 256,
    CLIENTS_PER_PASS = 64,
};

/* Of the descriptors. Beyond it clients are accepted one by one, as each needs several. */
#define SHARE_FOR_BATCHES 0.75

struct HtListener {
    HtWatch socket;
    char *setting;
    const char *secret;
    HtPoller *poller;
    HtRequestHandler *handle;
    void *data;
    GQueue clients; /* who have not said anything yet, oldest first */
    size_t outsiders;
    int accepted[CLIENTS_PER_PASS]; /* connections that are not watched yet */
    size_t accepted_count;
    int spare;
    bool has_refused;
};

typedef struct {
    HtWatch watch;
    GList link;
    HtListener *listener;
    struct ucred peer;
} Client;

HtListener *ht_listener_open(bool samples, GError **error)
{
    uint64_t random[3];
    int socket_file = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ready = socket_file >= 0 && getrandom(random, sizeof random, 0) == sizeof random;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (ready) {
        int length = g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                                HT_SOCKET_PREFIX "%016" G_GINT64_MODIFIER "x", random[0]);
        socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length;
        ready = bind(socket_file, (struct sockaddr *)&address, size) == 0 &&
                listen(socket_file, SOMAXCONN) == 0;
    }
    if (!ready) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED, "cannot open a socket: %s",
                    g_strerror(errno));
        if (socket_file >= 0)
            close(socket_file);
        return NULL;
    }
    HtListener *listener = g_new0(HtListener, 1);
    listener->socket.file = socket_file;
    listener->spare = eventfd(0, EFD_CLOEXEC);
    listener->setting = g_strdup_printf(
        HT_VARIABLE "=%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER
                    "x%c%08x",
        random[0], random[1], random[2], samples ? HT_MODE_SAMPLED : HT_MODE_EXACT, geteuid());
    listener->secret = listener->setting + sizeof HT_VARIABLE + HT_NAME_DIGITS;
    return listener;
}

const char *ht_listener_setting(const HtListener *listener)
{
    return listener->setting;
}

bool ht_listener_has_refused(const HtListener *listener)
{
    return listener->has_refused;
}

static bool is_outsider(const Client *client)
{
    return client->peer.uid != geteuid();
}

/* Returns its connection. */
static int remove_client(Client *client)
{
    int connection = client->watch.file;
    client->listener->outsiders -= is_outsider(client);
    g_queue_unlink(&client->listener->clients, &client->link);
    ht_poller_remove(client->listener->poller, &client->watch);
    g_free(client);
    return connection;
}

static bool knows_secret(const HtListener *listener, const HtRequest *request)
{
    /* In constant time. */
    unsigned difference = 0;
    for (size_t i = 0; i < HT_SECRET_DIGITS; i++)
        difference |= (unsigned)(request->secret[i] ^ listener->secret[i]);
    return difference == 0;
}

/* Files come in the order of the request's bits. Any that are left over are closed. */
static void sort_files(HtReceived *received, const HtPassedFiles *passed)
{
    int files[HT_FILE_COUNT];
    size_t count = 0, next = 0;
    if (passed->header.cmsg_level == SOL_SOCKET && passed->header.cmsg_type == SCM_RIGHTS) {
        count = (passed->header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(files, CMSG_DATA(&passed->header), count * sizeof(int));
    }
    uint32_t mask = received->request.kind == HT_REQUEST_JOIN ? received->request.join.files : 0;
    for (size_t i = 0; i < HT_FILE_COUNT; i++)
        received->files[i] = mask >> i & 1 && next < count ? files[next++] : -1;
    while (next < count)
        close(files[next++]);
}

static void receive(HtWatch *watch)
{
    Client *client = watch->data;
    HtListener *listener = client->listener;
    char text[HT_REQUEST_TEXT_MAX];
    HtReceived received = {.pid = client->peer.pid, .user = client->peer.uid, .text = text};
    HtPassedFiles passed = {0};
    struct iovec pieces[] = {{&received.request, sizeof received.request}, {text, sizeof text}};
    struct msghdr message = {.msg_iov = pieces,
                             .msg_iovlen = G_N_ELEMENTS(pieces),
                             .msg_control = &passed,
                             .msg_controllen = sizeof passed};
    ssize_t length = recvmsg(watch->file, &message, MSG_CMSG_CLOEXEC);
    if (length < 0 && errno == EAGAIN)
        return;

    bool is_owner = !is_outsider(client) || client->peer.uid == 0;
    received.connection = remove_client(client);
    sort_files(&received, &passed);
    if (length >= (ssize_t)sizeof received.request &&
        (received.request.kind == HT_REQUEST_SNAPSHOT || received.request.kind == HT_REQUEST_MARK
             ? is_owner
             : knows_secret(listener, &received.request)) &&
        received.request.unrecordable < HT_UNRECORDABLE_COUNT && received.pid > 0) {
        received.text_length = (size_t)length - sizeof received.request;
        listener->handle(&received, listener->data);
    }
    ht_proc_files_close(received.files);
    if (received.connection >= 0)
        close(received.connection);
}

static void drop_oldest_outsider(HtListener *listener)
{
    GList *link = listener->clients.head;
    while (!is_outsider(link->data))
        link = link->next;
    close(remove_client(link->data));
}

/* Returns -1 if there was none. */
static int accept_one(HtListener *listener)
{
    int connection = accept4(listener->socket.file, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0 && (errno == EMFILE || errno == ENFILE)) {
        /* The client must not wait for ever: it is refused with a descriptor that is spare. */
        close(listener->spare);
        close(accept4(listener->socket.file, NULL, NULL, SOCK_CLOEXEC));
        listener->spare = eventfd(0, EFD_CLOEXEC);
        listener->has_refused = true;
    }
    return connection;
}

/* An accept that finds nobody has made a socket first, and so costs far more. */
static bool has_client(const HtListener *listener)
{
    return poll(&(struct pollfd){listener->socket.file, POLLIN}, 1, 0) != 0;
}

/* A drain pass takes time for each process, so clients are not left to wait for the next one. */
void ht_listener_accept(HtListener *listener)
{
    for (int connection; has_client(listener) && (connection = accept_one(listener)) >= 0;) {
        listener->accepted[listener->accepted_count++] = connection;
        if (listener->accepted_count == CLIENTS_PER_PASS ||
            ht_descriptor_exceeds(connection, SHARE_FOR_BATCHES))
            break;
    }
}

static void add_client(HtListener *listener, int connection)
{
    Client *client = g_new0(Client, 1);
    *client = (Client){{connection, receive, client}, {.data = client}, listener};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &client->peer,
               &(socklen_t){sizeof client->peer});
    if (is_outsider(client) && ++listener->outsiders > MAX_SILENT_OUTSIDERS)
        drop_oldest_outsider(listener);
    g_queue_push_tail_link(&listener->clients, &client->link);
    ht_poller_add(listener->poller, &client->watch);
    receive(&client->watch);
}

void ht_listener_dispatch_accepted(HtListener *listener)
{
    for (size_t i = 0; i < listener->accepted_count; i++)
        add_client(listener, listener->accepted[i]);
    listener->accepted_count = 0;
}

static void only_wake_the_loop(G_GNUC_UNUSED HtWatch *watch)
{
}

void ht_listener_start(HtListener *listener, HtPoller *poller, HtRequestHandler *handle, void *data)
{
    listener->poller = poller;
    listener->handle = handle;
    listener->data = data;
    listener->socket.ready = only_wake_the_loop;
    ht_poller_add(poller, &listener->socket);
}

void ht_listener_close(HtListener *listener)
{
    while (listener->accepted_count)
        close(listener->accepted[--listener->accepted_count]);
    while (listener->clients.head)
        close(remove_client(listener->clients.head->data));
    if (listener->poller)
        ht_poller_remove(listener->poller, &listener->socket);
    close(listener->socket.file);
    close(listener->spare);
    g_free(listener->setting);
    g_free(listener);
}

bool ht_request_reply(const HtReceived *received, const HtReply *reply, const int *files,
                      size_t count)
{
    size_t size = count * sizeof *files;
    HtPassedFiles passed = {.header = {CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS}};
    if (count)
        memcpy(CMSG_DATA(&passed.header), files, size);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)reply, sizeof *reply},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = count ? CMSG_SPACE(size) : 0};
    return sendmsg(received->connection, &message, MSG_NOSIGNAL) > 0;
}
