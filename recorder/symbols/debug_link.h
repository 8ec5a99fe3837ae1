/* Finds a module's separate debug files by their names, in the places where libdw looks. */
#pragma once

#include "recorder/symbols/elf_file.h"

/* Folders with colons between, as libdw takes them. A relative one lies in the module's folder. */
#define HT_DEBUG_SEARCH_PATH ":.debug:" HT_SYSTEM_DEBUG_FOLDER

/* A new array of the paths that exist. They may be of any build. `link` is the name in the module's
 * .gnu_debuglink, or NULL. */
GPtrArray *ht_debug_link_list_files(const char *module_path, const char *link,
                                    const char *search_path);
