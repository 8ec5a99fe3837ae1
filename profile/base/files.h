/* Questions about files. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether both paths exist, and lead to one file. */
static inline bool ht_is_same_file(const char *a, const char *b)
{
    struct stat left, right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}
