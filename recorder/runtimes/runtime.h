/* A frame that lies in no loaded module, as its runtime names it. */
#pragma once

#include "preload/wire/decoder.h"
#include "profile/write/writer.h"

/* Frames that are equal in all of this, in whichever process, are one location. */
typedef struct {
    HtModuleKind kind;   /* HT_MODULE_SCRIPT or HT_MODULE_GENERATED */
    const char *runtime; /* "Python" */
    const char *module;  /* the path to store; functions of one name differ by it */
    HtFrameText text;
} HtRuntimeFrame;
