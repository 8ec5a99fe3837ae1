#include "profile/leaks/python.h"

#include "profile/analysis/installed.h"
#include "profile/analysis/pattern.h"
#include "profile/leaks/programs.h"

typedef enum {
    STEP_OTHER,
    STEP_RUNS_SCRIPT,
    STEP_PREPARES_EXTENSION,
    STEP_RUNS_ONCE,
    STEP_STARTS, /* which it does once too */
    STEP_CALLS_METHOD,
} Step;

static const struct {
    const char *pattern;
    Step step;
} known_functions[] = {
    {HT_PYTHON_EVALUATION_LOOP, STEP_RUNS_SCRIPT},
    {"PyInit_*", STEP_PREPARES_EXTENSION},
    {"PyModule_ExecDef", STEP_PREPARES_EXTENSION},
    {"PyModule_FromDefAndSpec2", STEP_PREPARES_EXTENSION},
    {"PyModule_Create2", STEP_PREPARES_EXTENSION},
    {"PyImport_Import*", STEP_RUNS_ONCE},
    {"PyObject_CallMethodObjArgs", STEP_CALLS_METHOD},
    {"Py_Initialize*", STEP_STARTS},
    {"Py_NewInterpreter*", STEP_RUNS_ONCE},
    {"Py_PreInitialize*", STEP_RUNS_ONCE},
    {"Py_Finalize*", STEP_RUNS_ONCE},
    {"_Py_Finalize*", STEP_RUNS_ONCE},
    {"Py_EndInterpreter", STEP_RUNS_ONCE},
};

typedef enum {
    CODE_INSTALLED,
    CODE_INTERPRETER,
    CODE_OWN,
    CODE_OWN_SCRIPT,
    CODE_INSTALLED_SCRIPT,
} Code;

struct HtPythonStacks {
    const HtRecording *recording;
    uint8_t *steps; /* by function */
    uint8_t *codes; /* by frame */
};

static Step step_of(const HtRecording *recording, const HtFunction *function)
{
    /* importlib.import_module() comes here without any native frame of its own. */
    if (g_str_has_prefix(recording->modules[function->module].path, "<frozen importlib."))
        return STEP_RUNS_ONCE;
    if (!g_str_has_prefix(function->name, "Py") && !g_str_has_prefix(function->name, "_Py"))
        return STEP_OTHER;
    for (size_t i = 0; i < G_N_ELEMENTS(known_functions); i++) {
        if (ht_pattern_matches(known_functions[i].pattern, function->name))
            return known_functions[i].step;
    }
    return STEP_OTHER;
}

/* By module: whether it runs Python code, although the recording has not read its frames. */
static bool *find_unread_interpreters(const HtRecording *recording)
{
    bool *unread = g_new0(bool, recording->module_count + 1ul);
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        const HtFunction *function = &recording->functions[id];
        const HtModule *module = &recording->modules[function->module];
        if (function->module && g_str_equal(function->name, HT_PYTHON_EVALUATION_LOOP))
            unread[function->module] = module->kind != HT_MODULE_INTERPRETER || module->problem;
    }
    return unread;
}

static void classify_frames(HtPythonStacks *stacks)
{
    const HtRecording *recording = stacks->recording;
    g_autofree bool *unread = find_unread_interpreters(recording);
    g_autoptr(HtInstalledCode) installed = ht_installed_code_new(recording);
    /* A package may bring libraries from anywhere, and libraries make code without a file. */
    for (uint32_t id = 1; id <= recording->module_count; id++) {
        const char *path = recording->modules[id].path;
        installed->modules[id] |= *path == '<' || ht_path_is_installed(recording, path);
    }
    for (uint32_t id = 1; id <= recording->frame_count; id++) {
        const HtFrame *frame = &recording->frames[id];
        const HtLocation *location = &recording->locations[frame->location];
        bool is_installed = ht_frame_is_installed(installed, frame);
        if (location->in_interpreter || unread[location->module])
            stacks->codes[id] = CODE_INTERPRETER;
        else if (ht_location_is_script(recording, frame->location))
            stacks->codes[id] = is_installed ? CODE_INSTALLED_SCRIPT : CODE_OWN_SCRIPT;
        else
            stacks->codes[id] = is_installed ? CODE_INSTALLED : CODE_OWN;
    }
}

static uint32_t outermost_frame(const HtRecording *recording, uint32_t stack)
{
    return ht_location_outermost_frame(ht_stack_location(recording, stack));
}

/* An optimised build may move the call of importlib to a part of its function that has no symbol.
 * But no other method that is written in Python is called so while the interpreter starts. */
static void find_unnamed_importers(HtPythonStacks *stacks)
{
    const HtRecording *recording = stacks->recording;
    g_autofree bool *starting = g_new0(bool, recording->stack_count + 1ul);
    g_autofree uint32_t *callers = g_new0(uint32_t, recording->stack_count + 1ul);
    for (uint32_t stack = 1; stack <= recording->stack_count; stack++) {
        uint32_t parent = recording->whole_stacks[stack].parent;
        Step step = stacks->steps[recording->frames[outermost_frame(recording, stack)].function];
        starting[stack] = starting[parent] || step == STEP_STARTS;
        if (!starting[stack])
            continue;
        uint32_t caller = recording->frames[callers[parent]].function;
        if (step == STEP_CALLS_METHOD)
            callers[stack] = outermost_frame(recording, parent);
        else if (step != STEP_RUNS_SCRIPT)
            callers[stack] = callers[parent];
        else if (!recording->functions[caller].named &&
                 stacks->codes[callers[parent]] == CODE_INTERPRETER)
            stacks->steps[caller] = STEP_RUNS_ONCE;
    }
}

HtPythonStacks *ht_python_stacks_new(const HtRecording *recording)
{
    g_autoptr(HtPythonStacks) stacks = g_new(HtPythonStacks, 1);
    *stacks = (HtPythonStacks){recording, g_malloc0(recording->function_count + 1ul),
                               g_malloc0(recording->frame_count + 1ul)};
    bool has_interpreter = false;
    for (uint32_t id = 1; id <= recording->function_count; id++) {
        stacks->steps[id] = step_of(recording, &recording->functions[id]);
        has_interpreter |= stacks->steps[id] == STEP_RUNS_SCRIPT;
    }
    if (!has_interpreter)
        return NULL;
    classify_frames(stacks);
    find_unnamed_importers(stacks);
    return g_steal_pointer(&stacks);
}

void ht_python_stacks_free(HtPythonStacks *stacks)
{
    g_free(stacks->steps);
    g_free(stacks->codes);
    g_free(stacks);
}

/* The steps are frames of the interpreter, which are folded for everyone else. */
static void step_unfolded(const HtRecording *recording, HtCursor *cursor)
{
    uint32_t parent = recording->whole_stacks[cursor->stack].parent;
    if (recording->frames[cursor->frame].inlined)
        cursor->frame++;
    else
        *cursor = parent ? ht_cursor_at(recording, parent) : (HtCursor){0};
}

bool ht_python_stack_is_leftover(const HtPythonStacks *stacks, uint32_t stack)
{
    const HtRecording *recording = stacks->recording;
    bool by_interpreter = false; /* it, and not the user's code, has called the allocator */
    bool in_own_code = false, in_script = false;
    for (HtCursor at = ht_cursor_at(recording, stack); at.frame; step_unfolded(recording, &at)) {
        Code code = stacks->codes[at.frame];
        Step step = stacks->steps[recording->frames[at.frame].function];
        by_interpreter |= code == CODE_INTERPRETER && !in_own_code;
        in_own_code |= code == CODE_OWN;
        if (step == STEP_PREPARES_EXTENSION)
            return by_interpreter || !in_own_code;
        if (step == STEP_RUNS_ONCE || step == STEP_STARTS)
            return !in_own_code;
        if ((step == STEP_RUNS_SCRIPT && in_own_code) || (code == CODE_OWN_SCRIPT && !in_script))
            return false;
        in_script |= code == CODE_INSTALLED_SCRIPT;
    }
    return false;
}

/* A scan says nothing of Python in an older recording, after an attach, or before 3.4. */
static bool *find_interpreters(const HtRecording *recording)
{
    bool *has = g_new0(bool, recording->process_count + 1ul);
    g_autofree bool *unread = find_unread_interpreters(recording);
    for (uint32_t i = 0; i < recording->process_module_count; i++) {
        const HtProcessModule *loaded = &recording->process_modules[i];
        has[loaded->process] |=
            unread[loaded->module] ||
            recording->modules[loaded->module].kind == HT_MODULE_INTERPRETER ||
            ht_pattern_matches("*python?.*", recording->modules[loaded->module].name);
    }
    return has;
}

HtPythonBlindSpot ht_python_blind_spot(const HtRecording *recording, const bool *chosen)
{
    g_autofree bool *has_interpreter = find_interpreters(recording);
    HtPythonBlindSpot spot = HT_PYTHON_ALL_SEEN;
    for (uint32_t id = 1; id <= recording->process_count; id++) {
        const HtProcess *process = &recording->processes[id];
        HtPythonSight sight = recording->scans[process->latest_scan].python;
        const HtScan *scan = &recording->scans[process->latest_scan];
        /* A child that has allocated nothing is not even read. */
        if (!chosen[id] || !process->latest_scan || ht_process_ended_in_exec(process) ||
            !(sight.is_present || (has_interpreter[id] && scan->reachable_blocks)))
            continue;
        if (!sight.small_objects)
            return HT_PYTHON_SMALL_OBJECTS_UNSEEN;
        if (!sight.containers)
            spot = HT_PYTHON_CONTAINERS_UNSEEN;
    }
    return spot;
}

const char *ht_python_blind_spot_words(HtPythonBlindSpot spot, const HtRecording *recording)
{
    if (spot == HT_PYTHON_CONTAINERS_UNSEEN)
        return "Python's lists, dicts and instances were not judged where it was not finalised: "
               "let it exit normally";
    if (spot != HT_PYTHON_SMALL_OBJECTS_UNSEEN)
        return NULL;
    return recording->run.cleared
               ? "Python's small objects were not seen: set PYTHONMALLOC=malloc, in a build with a "
                 "GIL"
               : "Python's small objects were not seen: run it under 'check -- PROGRAM'";
}
