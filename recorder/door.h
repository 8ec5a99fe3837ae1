/* The socket at which processes join the run, as wire/protocol.h describes it. Whoever does not
 * know the secret is dropped, and can hold up nobody. */
#pragma once

#include "preload/wire/protocol.h"
#include "recorder/poller.h"

typedef struct HtDoor HtDoor;

/* A request that has come with the secret. */
typedef struct {
    HtRequest request;
    int connection;
    int pid;                  /* the sender's, as the recorder sees it */
    int files[HT_FILE_COUNT]; /* of a hello; -1 where there is none */
    const char *text;         /* of the others */
    size_t text_length;
} HtCall;

/* It may take the connection or a file, by leaving -1 in its place. */
typedef void HtCallHandler(HtCall *call, void *data);

HtDoor *ht_door_open(GError **error);
void ht_door_listen(HtDoor *door, HtPoller *poller, HtCallHandler *handle, void *data);
void ht_door_close(HtDoor *door);

/* The first is for before a round's look, and the second for after its drain. All that happened
 * before a call has then been applied, so the events of a process tree keep their order. */
void ht_door_admit(HtDoor *door);
void ht_door_hear_admitted(HtDoor *door);

/* NAME=VALUE, for the program's environment. */
const char *ht_door_setting(const HtDoor *door);

/* Whether a caller has been refused for want of descriptors. */
bool ht_door_turned_away(const HtDoor *door);

void ht_call_answer(const HtCall *call, const HtWelcome *welcome, const int *files, size_t count);
