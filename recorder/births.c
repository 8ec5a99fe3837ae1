#include "recorder/births.h"

void ht_birth_free(HtBirth *birth)
{
    g_clear_pointer(&birth->fork, ht_fork_free);
    g_array_unref(birth->loaded);
    g_free(birth->executable);
    g_free(birth->command);
    g_free(birth);
}

static void free_birth(void *birth)
{
    ht_birth_free(birth);
}

GHashTable *ht_births_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_birth);
}

HtBirth *ht_births_claim(GHashTable *births, uint64_t key)
{
    void *birth = NULL;
    g_hash_table_steal_extended(births, &key, NULL, &birth);
    return birth;
}
