#include "cli/common/record_flags.h"

#include "cli/common/naming.h"
#include "profile/base/error.h"
#include "profile/base/units.h"

enum {
    SAMPLED_FILE_SIZE = 1000 * 1000 * 1000,
    LEAST_FILE_SIZE = 10 * 1000 * 1000,
    USUAL_FREQUENCY = 250,
    HIGHEST_FREQUENCY = 1000000,
};

void ht_record_flags_add(GOptionGroup *everyday, GOptionGroup *rare, HtRecordFlags *flags)
{
    const GOptionEntry output[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags->output,
         "Write the recording to FILE; %p is the process id, %h the host", "FILE"},
        {"output-file", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &flags->output},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &flags->quiet, "Print only errors and warnings"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry coverage[] = {
        {"no-children", 0, 0, G_OPTION_ARG_NONE, &flags->no_children,
         "Record only the first process"},
        {"linger", 0, 0, G_OPTION_ARG_FILENAME, &flags->linger,
         "Wait at most TIME for descendants that outlive the program", "TIME"},
        {"no-scan", 0, 0, G_OPTION_ARG_NONE, &flags->no_scan,
         "Do not look for lost blocks when a process exits"},
        {"allocator", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->allocators,
         "Also record your own allocator, as in 'get(_, size); put(_, block)'", "SPEC"},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &flags->debuginfod, HT_DEBUGINFOD_HELP},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(everyday, output);
    g_option_group_add_entries(rare, coverage);
}

void ht_record_flags_clear(HtRecordFlags *flags)
{
    g_clear_pointer(&flags->output, g_free);
    g_clear_pointer(&flags->linger, g_free);
    g_clear_pointer(&flags->allocators, g_strfreev);
    g_clear_pointer(&flags->serve, g_free);
    g_clear_pointer(&flags->max_file_size, g_free);
    g_clear_pointer(&flags->sample_interval, g_free);
    g_clear_pointer(&flags->sample_seed, g_free);
    g_clear_pointer(&flags->pid, g_free);
    g_clear_pointer(&flags->cpu_frequency, g_free);
    g_clear_pointer(&flags->duration, g_free);
}

/* Puts the flag in front of the error, and returns false. */
static bool fail_for_flag(const char *flag, GError **error)
{
    g_prefix_error(error, "%s: ", flag);
    return false;
}

bool ht_parse_pid(const char *text, int *pid, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    guint64 number;
    if (!g_ascii_string_to_unsigned(digits, 10, 1, G_MAXINT, &number, NULL))
        return ht_fail(error, HT_ERROR_USAGE,
                       "'%s' is not a process id; 'pidof NAME' prints those of a program", text);
    *pid = (int)number;
    return true;
}

static bool parse_file_size(const char *text, uint64_t *size, GError **error)
{
    if (g_ascii_strcasecmp(text, "none") == 0) {
        *size = 0;
        return true;
    }
    return ht_parse_size(text, size, error) &&
           (*size >= LEAST_FILE_SIZE ||
            ht_fail(error, HT_ERROR_USAGE,
                    "%s is too little to hold a recording; give at least "
                    "%s, or 'none'",
                    ht_format_size(*size).text, ht_format_size(LEAST_FILE_SIZE).text));
}

static bool parse_sampling(const HtRecordFlags *flags, HtRecordOptions *options, GError **error)
{
    options->sample_interval = HT_DEFAULT_SAMPLE_INTERVAL;
    if (!flags->max_file_size && !flags->raw)
        options->max_file_size = SAMPLED_FILE_SIZE;
    options->sample_seed = (uint64_t)g_random_int() << 32 | g_random_int();
    if (flags->sample_seed && !ht_parse_count(flags->sample_seed, &options->sample_seed, error))
        return fail_for_flag("--sample-seed", error);
    if (flags->sample_interval &&
        !ht_parse_size(flags->sample_interval, &options->sample_interval, error))
        return fail_for_flag("--sample-interval", error);
    return options->sample_interval - 1 < HT_LARGEST_SAMPLE_INTERVAL ||
           ht_fail(error, HT_ERROR_USAGE,
                   "--sample-interval must be from 1 byte to 1 GiB; the default is 512 KiB");
}

static bool parse_frequency(const char *text, uint32_t *frequency, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, HIGHEST_FREQUENCY, &number, NULL))
        return ht_fail(error, HT_ERROR_USAGE,
                       "'%s' is not a number of samples a second from 1 to %d", text,
                       HIGHEST_FREQUENCY);
    *frequency = (uint32_t)number;
    return true;
}

bool ht_record_flags_apply(const HtRecordFlags *flags, HtRecordOptions *options, GError **error)
{
    options->output = flags->output;
    options->children = !flags->no_children;
    options->scan = !flags->no_scan;
    options->clear = flags->clear;
    options->verify_stacks = flags->verify_stacks;
    options->raw = flags->raw;
    options->paused = flags->paused;
    options->inspect = flags->inspect;
    options->mappings = flags->mmap;
    options->cpu_frequency = flags->cpu ? USUAL_FREQUENCY : 0;
    options->debuginfod = flags->debuginfod;
    options->debug = flags->debug;
    options->duration = HT_FOR_EVER;
    options->keeps_output = flags->raw || !flags->prints_nothing;

    if (flags->linger && !ht_parse_duration(flags->linger, &options->linger, error))
        return fail_for_flag("--linger", error);
    if (flags->duration && !ht_parse_duration(flags->duration, &options->duration, error))
        return fail_for_flag("--duration", error);
    if (flags->pid && !ht_parse_pid(flags->pid, &options->pid, error))
        return fail_for_flag("--pid", error);
    if (flags->max_file_size &&
        !parse_file_size(flags->max_file_size, &options->max_file_size, error))
        return fail_for_flag("--max-file-size", error);
    if (flags->cpu_frequency &&
        !parse_frequency(flags->cpu_frequency, &options->cpu_frequency, error))
        return fail_for_flag("--cpu-frequency", error);
    return !flags->sample || parse_sampling(flags, options, error);
}
