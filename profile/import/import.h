/* Reads other tools' files, and raw recordings, into a recording.
 *
 * The input is read once, from start to end, so it may be a pipe; it may be plain, gzip or zstd.
 * The recording lives in a temporary file without a name, which goes when it is closed. An input
 * that is cut or damaged after its first allocation gives an incomplete recording. */
#pragma once

#include "profile/read/recording.h"
#include "profile/write/writer.h"

/* Names code addresses, for the formats that hold no names. `module` is an id that stays the same
 * for a path and build id. */
typedef struct {
    uint32_t module;
    const char *path, *build_id; /* the build id may be NULL */
} HtImportModule;

typedef struct {
    /* Turns an offset in the module's file into an address; leaves it if the file is missing. */
    uint64_t (*address_of)(void *data, const HtImportModule *module, uint64_t offset);
    /* Returns how many frames an address has, innermost first, or 0. They last until the next
     * call. */
    size_t (*frames_of)(void *data, const HtImportModule *module, uint64_t address,
                        const HtFrameText **frames);
    void *data;
} HtImportSymbols;

/* Whether the path is a regular file of a format that ht_import() knows. */
bool ht_import_recognises(const char *path);

/* "-" is standard input. Without `symbols`, the formats that need them are refused. */
HtRecording *ht_import(const char *path, const HtOpenOptions *options,
                       const HtImportSymbols *symbols, GError **error);

/* Writes what ht_import() returned to a file, under the rules of ht_writer_check_path(). */
bool ht_import_save(const HtRecording *recording, const char *path, GError **error);

/* The `source` of a massif file whose clock was not time. */
#define HT_SOURCE_MASSIF_INSTRUCTIONS "massif (1 ms stands for a million instructions)"
#define HT_SOURCE_MASSIF_BYTES "massif (1 ms stands for 1 MB allocated or freed)"
