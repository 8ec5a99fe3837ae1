#include "recorder/stacks/generated_code.h"

#include "recorder/runtimes/perf_symbols.h"

#include <unistd.h>

enum {
    MOST_TABLE_BYTES = 128 << 20,
    SAMPLE_SIZE = 32,
    /* A JIT patches the targets of calls in code that it keeps. */
    MOST_PATCHED_BYTES = 12,
};

typedef struct {
    uint64_t address;
    unsigned entry;
    uint32_t location;
    char *symbol;    /* a GRefString, or NULL */
    bool is_pending; /* its location has yet to be named */
    bool has_sample;
    uint8_t sample[SAMPLE_SIZE]; /* the code around it, while no line covers it */
} Call;

struct HtGeneratedCode {
    HtModuleRegistry *modules;
    HtRuntimeProcess process;
    HtPerfFile *file;
    HtInheritedCode inherited;

    /* These two are NULL until it is used. */
    HtPerfTable *table;
    GTree *calls; /* Call, as keys */
    bool has_changed, is_unreadable;

    /* Batches of lines. Those up to `settled` are older than all events to come. Those up to
     * `awaited` will be once the event `awaited_event` is through. */
    uint64_t batch, settled, awaited, awaited_event;
    uint64_t doubted; /* the last with a replacement that an event has met in doubt */
};

static int compare_calls(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Call *left = a, *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return (int)left->entry - (int)right->entry;
}

static void free_call(void *data)
{
    Call *call = data;
    g_clear_pointer(&call->symbol, g_ref_string_release);
    g_free(call);
}

void ht_inherited_code_clear(HtInheritedCode *inherited)
{
    g_clear_pointer(&inherited->table, ht_perf_table_unref);
}

HtGeneratedCode *ht_generated_code_new(HtModuleRegistry *modules, HtRuntimeProcess process,
                                       bool has_run, HtInheritedCode *inherited)
{
    HtGeneratedCode *code = g_new(HtGeneratedCode, 1);
    *code = (HtGeneratedCode){modules, process, ht_perf_file_new(process.ids, has_run)};
    if (inherited) {
        code->inherited = *inherited;
        inherited->table = NULL;
    }
    return code;
}

HtInheritedCode ht_generated_code_fork(const HtGeneratedCode *code)
{
    HtInheritedCode lines =
        code->table ? (HtInheritedCode){code->table, code->batch, code->settled} : code->inherited;
    lines.table = lines.table && !code->is_unreadable ? ht_perf_table_ref(lines.table) : NULL;
    return lines;
}

bool ht_generated_code_is_used(const HtGeneratedCode *code)
{
    return code->table;
}

static bool take_sample(const HtGeneratedCode *code, uint64_t address, uint8_t *sample)
{
    return pread(code->process.files[HT_FILE_MEM], sample, SAMPLE_SIZE,
                 (off_t)(address - SAMPLE_SIZE / 2)) == SAMPLE_SIZE;
}

static bool has_been_overwritten(const HtGeneratedCode *code, const Call *call)
{
    uint8_t now[SAMPLE_SIZE];
    if (!call->has_sample || !take_sample(code, call->address, now))
        return false;
    unsigned differing = 0;
    for (size_t i = 0; i < SAMPLE_SIZE; i++)
        differing += now[i] != call->sample[i];
    return differing > MOST_PATCHED_BYTES;
}

/* `symbol` may be NULL. */
static void name_pending(const HtGeneratedCode *code, const Call *call, const char *symbol)
{
    if (!call->is_pending)
        return;
    g_autofree char *text = g_strdup(symbol);
    HtRuntimeFrame frame = text ? ht_perf_symbol_parse(text) : (HtRuntimeFrame){0};
    ht_module_registry_name_late(code->modules, call->location, call->address,
                                 text ? &frame : NULL);
}

/* The first call in the range from `from` on, or NULL. */
static Call *next_call(const HtGeneratedCode *code, Call from, uint64_t end)
{
    GTreeNode *node = g_tree_lower_bound(code->calls, &from);
    Call *call = node ? g_tree_node_key(node) : NULL;
    return call && call->address < end ? call : NULL;
}

static void on_line(const HtPerfLine *line, bool is_new, void *data)
{
    HtGeneratedCode *code = data;
    Call from = {line->start};
    for (Call *call; (call = next_call(code, from, line->end));) {
        from = (Call){call->address, call->entry + 1};
        if (is_new && !call->symbol && !ht_perf_symbol_is_prompt(line->symbol) &&
            !has_been_overwritten(code, call)) {
            call->symbol = g_ref_string_acquire(line->symbol);
        } else if (!is_new || g_strcmp0(call->symbol, line->symbol) != 0) {
            name_pending(code, call, NULL);
            g_tree_remove(code->calls, call);
            code->has_changed = true;
        }
    }
}

static void read_lines(HtGeneratedCode *code)
{
    HtPerfBatch batch = {++code->batch, on_line, code};
    if (ht_perf_file_read(code->file, code->table, &batch) || code->is_unreadable)
        return;
    code->is_unreadable = true;
    on_line(&(HtPerfLine){0, UINT64_MAX}, false, code);
}

bool ht_generated_code_poll(HtGeneratedCode *code, uint64_t applied, const _Atomic uint64_t *latest)
{
    if (!code->table)
        return false;
    if (applied >= code->awaited_event) {
        code->has_changed |= code->doubted > code->settled && code->awaited > code->settled;
        code->settled = code->awaited;
    }
    read_lines(code);
    if (code->settled == code->awaited) {
        code->awaited = code->batch;
        code->awaited_event = *latest;
    }
    bool has_changed = code->has_changed;
    code->has_changed = false;
    return has_changed;
}

static const HtPerfLine *find_inherited(const HtInheritedCode *inherited, uint64_t address)
{
    const HtPerfLine *line =
        inherited->table ? ht_perf_table_find(inherited->table, address) : NULL;
    return line && line->batch <= inherited->batch && line->replaced <= inherited->settled ? line
                                                                                           : NULL;
}

static uint32_t add_call(HtGeneratedCode *code, Call call, const HtPerfLine *line)
{
    call.symbol = line ? g_ref_string_acquire(line->symbol) : NULL;
    call.is_pending = !line || !ht_perf_symbol_is_prompt(line->symbol);
    call.has_sample = !line && take_sample(code, call.address, call.sample);
    if (call.is_pending) {
        call.location = ht_module_registry_add_unnamed(code->modules, call.address, call.entry);
    } else {
        g_autofree char *text = g_strdup(call.symbol);
        HtRuntimeFrame frame = ht_perf_symbol_parse(text);
        call.location = ht_module_registry_locate_named(code->modules, &frame, call.entry);
    }
    g_tree_insert(code->calls, g_memdup2(&call, sizeof call), NULL);
    return call.location;
}

uint32_t ht_generated_code_locate(HtGeneratedCode *code, uint64_t call, unsigned entry)
{
    if (!code->table) {
        code->table = ht_perf_table_new(MOST_TABLE_BYTES);
        code->calls = g_tree_new_full(compare_calls, NULL, free_call, NULL);
        read_lines(code);
    }
    Call wanted = {call, entry};
    GTreeNode *known = g_tree_lookup_node(code->calls, &wanted);
    if (known)
        return ((const Call *)g_tree_node_key(known))->location;
    const HtPerfLine *line = ht_perf_table_find(code->table, call);
    bool is_in_doubt = line && line->replaced > code->settled;
    if (is_in_doubt)
        code->doubted = MAX(code->doubted, line->replaced);
    if (is_in_doubt || code->is_unreadable)
        return ht_module_registry_locate(code->modules, NULL, call, entry);
    return add_call(code, wanted, line ?: find_inherited(&code->inherited, call));
}

static gboolean give_name(void *call, G_GNUC_UNUSED void *value, void *code)
{
    name_pending(code, call, ((const Call *)call)->symbol);
    return false;
}

void ht_generated_code_free(HtGeneratedCode *code)
{
    if (code->table) {
        read_lines(code);
        g_tree_foreach(code->calls, give_name, code);
        g_tree_unref(code->calls);
        ht_perf_table_unref(code->table);
    }
    ht_inherited_code_clear(&code->inherited);
    ht_perf_file_free(code->file);
    g_free(code);
}
