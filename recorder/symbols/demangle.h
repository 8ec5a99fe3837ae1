/* From symbols to the names in the source, for C++, Rust and D. */
#pragma once

#include <stdbool.h>

bool ht_is_mangled(const char *symbol);

/* The symbol without what the compiler and linker add to one function's pieces and versions:
 * ".cold", ".isra.0", "@@GLIBC_2.34". The caller frees it. */
char *ht_symbol_stem(const char *symbol);

/* NULL if it is not mangled. The caller frees it. */
char *ht_demangle(const char *symbol);
