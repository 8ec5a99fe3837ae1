#include "cli/common/output.h"

#include "profile/base/error.h"
#include "profile/base/files.h"

#include <errno.h>
#include <string.h>

static bool must_be_kept(const char *path, const char *input)
{
    static const char magic[] = "SQLite format 3";
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    if (input && ht_is_same_file(path, input))
        return true;
    FILE *file = fopen(path, "rbe");
    char start[sizeof magic];
    bool database =
        file && fread(start, sizeof start, 1, file) && memcmp(start, magic, sizeof magic) == 0;
    if (file)
        fclose(file);
    return database;
}

static bool fail_to_write(const char *path, GError **error)
{
    return ht_fail(error, HT_ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

FILE *ht_output_open(const char *path, const char *input, GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return stdout;
    if (must_be_kept(path, input)) {
        g_set_error(error, HT_ERROR, HT_ERROR_FAILED,
                    "%s is a recording or a database, and would be lost; choose another name",
                    path);
        return NULL;
    }
    FILE *stream = fopen(path, "we");
    if (!stream)
        fail_to_write(path, error);
    return stream;
}

bool ht_output_close(FILE *stream, const char *path, GError **error)
{
    if (stream == stdout)
        return true; /* main() checks it */
    bool failed = ferror(stream);
    return (fclose(stream) == 0 && !failed) || fail_to_write(path, error);
}
