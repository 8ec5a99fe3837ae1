/* A seeded random run, written as a recording and also kept as a plain list of events, so that
 * tests can compare the analyses with a naive replay. */
#pragma once

#include "profile/read/recording.h"
#include "profile/write/writer.h"

enum {
    MODEL_FUNCTIONS = 12, /* f0, f1...; the last two are wrappers */
    MODEL_LOCATIONS = 24,
    MODEL_MODULES = 3, /* m0, m1...; a function's module is its number modulo this */
    MODEL_PROCESSES = 4,
    MODEL_THREADS = 2 * MODEL_PROCESSES, /* thread t is in process (t + 1) / 2 */
    MODEL_MOST_FRAMES = 24,
};

typedef struct {
    uint32_t thread, process;
    int depth;
    int functions[MODEL_MOST_FRAMES]; /* innermost first */
    int lines[MODEL_MOST_FRAMES];
} ModelOrigin;

typedef struct {
    char *folder, *path;
    GArray *origins; /* of ModelOrigin, by id */
    GArray *events;  /* of HtEvent, with the times that the log gives them */
    GArray *leaks;   /* of HtScannedBlock */
    bool scanned[MODEL_PROCESSES + 1];
    HtRecording *recording;
    GRand *random;
} Model;

/* An unfinished run stops at a commit, as when the recorder is killed. */
Model *model_new(uint32_t seed, size_t events, bool finished);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

const char *model_function_name(int function);
/* The number of one of the recording's functions; -1 for the empty stack's. */
int model_function_of(const Model *model, uint32_t function);
/* The index of the origin's site in its `functions`. */
int model_site_depth(const ModelOrigin *origin);

static inline const ModelOrigin *model_origin(const Model *model, uint32_t origin)
{
    return &g_array_index(model->origins, ModelOrigin, origin);
}

static inline const HtEvent *model_event(const Model *model, size_t index)
{
    return &g_array_index(model->events, HtEvent, index);
}

static inline uint32_t model_pick(const Model *model, size_t count)
{
    return (uint32_t)g_rand_int_range(model->random, 0, (int)count);
}
