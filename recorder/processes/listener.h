/* The socket at which processes join the run, as wire/protocol.h describes it. Whoever does not
 * know the secret is dropped, and can hold up nobody. */
#pragma once

#include "preload/wire/protocol.h"
#include "recorder/system/poller.h"

typedef struct HtListener HtListener;

/* A request that has come with the secret, and what came with it. */
typedef struct {
    HtRequest request;
    int connection;
    int pid;                  /* the sender's, as the recorder sees it */
    uid_t user;               /* likewise */
    int files[HT_FILE_COUNT]; /* of a join; -1 where there is none */
    const char *text;         /* of the others */
    size_t text_length;
} HtReceived;

/* It may take the connection or a file, by leaving -1 in its place. */
typedef void HtRequestHandler(HtReceived *received, void *data);

HtListener *ht_listener_open(bool samples, GError **error);
void ht_listener_start(HtListener *listener, HtPoller *poller, HtRequestHandler *handle,
                       void *data);
void ht_listener_close(HtListener *listener);

/* The first is for before the streams are polled, and the second for after they are drained. All
 * that happened before a request has then been applied, so the events of a process tree keep their
 * order. */
void ht_listener_accept(HtListener *listener);
void ht_listener_dispatch_accepted(HtListener *listener);

/* NAME=VALUE, for the program's environment. */
const char *ht_listener_setting(const HtListener *listener);

/* Whether a client has been refused for want of descriptors. */
bool ht_listener_has_refused(const HtListener *listener);

/* Returns false if the client has died, or has given up waiting. */
bool ht_request_reply(const HtReceived *received, const HtReply *reply, const int *files,
                      size_t count);
