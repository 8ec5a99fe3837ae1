#pragma once

/* To be called with every block that the dynamic loader frees, before it is freed. */
void ht_loader_frees(const void *block);
