/* Keys for hash tables with g_direct_hash(). */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A different one for each pair of ids. GLib hashes the lower half only, so that mixes both. */
static inline void *ht_pair_key(uint32_t one, uint32_t other)
{
    return GSIZE_TO_POINTER((uint64_t)one << 32 | (uint32_t)(other + one * 0x9e3779b9u));
}
