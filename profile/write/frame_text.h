#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A frame on its way into a recording. */
typedef struct {
    const char *name;
    const char *mangled; /* NULL where it equals the name */
    bool named;
    const char *file; /* NULL if unknown */
    uint32_t line;
} HtFrameText;
