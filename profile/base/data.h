/* The files of data/ that are compiled into the program. */
#pragma once

#include <glib.h>

/* Returns the text of a file listed in data/resources.xml. It lives as long as the program. */
const char *ht_data_text(const char *name);

/* Returns its lines, trimmed, and without comments and blank ones. */
GStrv ht_data_lines(const char *name);
