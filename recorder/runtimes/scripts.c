#include "recorder/runtimes/scripts.h"

#include "preload/wire/scripts.h"

static const struct {
    const char *name;
    const char *other_version;
} languages[HT_LANGUAGE_COUNT] = {
    [HT_LANGUAGE_PYTHON] = {"Python", "only versions 3.11 to 3.14 are read"},
};

static const char *const problems[HT_UNREAD_COUNT] = {
    [HT_UNREAD_PRERELEASE] = "it is an alpha or beta release",
    [HT_UNREAD_FREE_THREADED] = "it is a free-threaded build",
    [HT_UNREAD_LAYOUT] = "its structures differ from those of a standard build",
    [HT_UNREAD_SECOND] = "the process had loaded another interpreter before it",
};

typedef struct {
    HtLanguage language;
    uint32_t line;
    char text[]; /* the name, and then the file */
} Description;

GHashTable *ht_scripts_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

bool ht_scripts_add_frame(GHashTable *table, const HtRecord *record)
{
    const uint64_t *fields = record->numbers;
    if (!ht_is_script_word(fields[HT_SCRIPT_FRAME_WORD]) ||
        fields[HT_SCRIPT_FRAME_LANGUAGE] >= HT_LANGUAGE_COUNT ||
        strlen(record->text) >= record->text_length)
        return false;
    void *key = GSIZE_TO_POINTER(fields[HT_SCRIPT_FRAME_WORD]);
    if (!g_hash_table_contains(table, key)) {
        Description *description = g_malloc(sizeof *description + record->text_length + 1);
        description->language = (HtLanguage)fields[HT_SCRIPT_FRAME_LANGUAGE];
        description->line = (uint32_t)fields[HT_SCRIPT_FRAME_LINE];
        memcpy(description->text, record->text, record->text_length + 1);
        g_hash_table_insert(table, key, description);
    }
    return true;
}

bool ht_scripts_find_frame(GHashTable *table, uint64_t word, HtRuntimeFrame *frame)
{
    const Description *description = g_hash_table_lookup(table, GSIZE_TO_POINTER(word));
    if (!description)
        return false;
    const char *name = description->text, *file = name + strlen(name) + 1;
    *frame = (HtRuntimeFrame){
        .kind = HT_MODULE_SCRIPT,
        .runtime = languages[description->language].name,
        .module = file,
        .text = {.name = name, .named = true, .file = file, .line = description->line},
    };
    return true;
}

char *ht_scripts_describe_interpreter(const HtRecord *record, const char **problem)
{
    uint64_t language = record->numbers[HT_INTERPRETER_LANGUAGE];
    uint64_t unread = record->numbers[HT_INTERPRETER_UNREAD];
    unsigned version = (unsigned)record->numbers[HT_INTERPRETER_VERSION];
    if (language >= HT_LANGUAGE_COUNT || unread >= HT_UNREAD_COUNT)
        return NULL;
    *problem = unread == HT_UNREAD_VERSION ? languages[language].other_version : problems[unread];
    if (!version)
        return g_strdup(languages[language].name);
    return g_strdup_printf("%s %u.%u.%u", languages[language].name, version >> 16,
                           version >> 8 & 0xff, version & 0xff);
}
