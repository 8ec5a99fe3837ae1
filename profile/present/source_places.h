/* Where in the user's source a stack lies. These need a search with a root. */
#pragma once

#include "profile/present/source_files.h"

/* The path without the /rustc/COMMIT/ under which Rust's standard library was built. It needs no
 * search, and takes NULL. */
const char *ht_source_portable_path(const char *path);

/* ht_source_path() of a frame's file; NULL if it has none. The system's libraries name their
 * sources relative to where they were built, so those paths stay as they are. */
char *ht_source_frame_path(const HtSourceSearch *search, uint32_t frame);

/* "src/list.c:12" in the user's code, with a remark if that file has changed; elsewhere as
 * ht_frame_place(). */
char *ht_source_place(const HtSourceSearch *search, uint32_t frame);

/* The first frame, from the origin's site outward, in the user's own source: in a file under the
 * root if there is one, else in any that is not the system's. Returns 0 if there is none. */
uint32_t ht_source_own_frame(const HtSourceSearch *search, uint32_t origin);
