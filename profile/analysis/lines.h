/* Sets of frames in which the calls on one line of one function are equal. */
#pragma once

#include "profile/read/recording.h"

static inline unsigned ht_frame_hash_line(const void *key)
{
    const HtFrame *frame = key;
    return frame->function * 8191 + frame->line;
}

static inline gboolean ht_frame_same_line(const void *a, const void *b)
{
    const HtFrame *left = a, *right = b;
    return left->function == right->function && left->file == right->file &&
           left->line == right->line;
}

static inline GHashTable *ht_line_set_new(void)
{
    return g_hash_table_new(ht_frame_hash_line, ht_frame_same_line);
}

/* Returns the frame that stands for this one's line: the first that the set was asked about. */
static inline uint32_t ht_line_set_intern(GHashTable *set, const HtFrame *frames, uint32_t id)
{
    const HtFrame *first = g_hash_table_lookup(set, &frames[id]);
    if (!first)
        g_hash_table_add(set, (void *)&frames[id]);
    return first ? (uint32_t)(first - frames) : id;
}
