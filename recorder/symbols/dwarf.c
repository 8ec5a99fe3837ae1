#include "recorder/symbols/dwarf.h"

#include "profile/base/bisect.h"
#include "profile/base/compare.h"
#include "recorder/symbols/demangle.h"

#include <dwarf.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MAX_NESTING = 200
};

typedef struct {
    Dwarf_Die die;     /* has the line table */
    Dwarf_Die body;    /* has the functions; another file's, with split DWARF */
    GArray *functions; /* Spans; NULL until needed */
} Unit;

typedef struct {
    uint64_t start, end;
    union {
        Unit *unit;
        Dwarf_Die function, variable;
    };
} Span;

struct HtDwarf {
    GPtrArray *units;
    GArray *unit_spans;
    GHashTable *texts; /* whole paths and qualified names, by the address of libdw's text */
    GArray *variables; /* Spans; NULL until needed */
    bool lacks_split_units;
};

static int compare_spans(const void *a, const void *b)
{
    const Span *left = a, *right = b;
    return HT_COMPARE(left->start, right->start);
}

static void add_spans(GArray *spans, Dwarf_Die *die, Span span)
{
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;) {
        /* The linker moves what it has discarded to address 0 or 1. */
        if (span.start > 1 && span.start < span.end)
            g_array_append_val(spans, span);
    }
}

static Span *find_span(GArray *spans, uint64_t address)
{
    size_t after = HT_BISECT(i, 0, spans->len, g_array_index(spans, Span, i).start <= address);
    Span *span = after ? &g_array_index(spans, Span, after - 1) : NULL;
    return span && address < span->end ? span : NULL;
}

static void free_unit(void *data)
{
    Unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

HtDwarf *ht_dwarf_new(Dwarf *dwarf)
{
    HtDwarf *index = g_new0(HtDwarf, 1);
    index->units = g_ptr_array_new_with_free_func(free_unit);
    index->unit_spans = g_array_new(false, false, sizeof(Span));
    index->texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Dwarf_Die die;
    for (Dwarf_CU *cursor = NULL;
         dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &die, NULL) == 0;) {
        if (!die.addr)
            continue;
        Unit *unit = g_new0(Unit, 1);
        unit->die = die;
        g_ptr_array_add(index->units, unit);
        add_spans(index->unit_spans, &die, (Span){.unit = unit});
    }
    g_array_sort(index->unit_spans, compare_spans);
    return index;
}

void ht_dwarf_free(HtDwarf *index)
{
    g_ptr_array_unref(index->units);
    g_array_unref(index->unit_spans);
    g_clear_pointer(&index->variables, g_array_unref);
    g_hash_table_unref(index->texts);
    g_free(index);
}

bool ht_dwarf_lacks_split_units(const HtDwarf *index)
{
    return index->lacks_split_units;
}

static bool is_named_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

/* Functions nest: a lambda's lies in its class, which lies in the function that defines it. */
static void list_functions(GArray *spans, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_spans(spans, &die, (Span){.function = die});
        if (is_named_scope(tag) || tag == DW_TAG_lexical_block)
            list_functions(spans, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Returns false if that is in a file that could not be read. */
static bool find_body(Unit *unit)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->body, NULL, NULL, NULL);
    bool found = type != DW_UT_skeleton || unit->body.addr;
    if (type != DW_UT_skeleton || !found)
        unit->body = unit->die;
    return found;
}

static Dwarf_Die *find_function(HtDwarf *index, Unit *unit, uint64_t address)
{
    if (!unit->functions) {
        index->lacks_split_units |= !find_body(unit);
        unit->functions = g_array_new(false, false, sizeof(Span));
        list_functions(unit->functions, &unit->body, 0);
        g_array_sort(unit->functions, compare_spans);
    }
    Span *span = find_span(unit->functions, address);
    return span ? &span->function : NULL;
}

/* Moves `scope` to the inlined call or block inside it that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;
    if (dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int hops = 0; hops < MAX_NESTING && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                              dwarf_attr(&die, DW_AT_specification, &link));
         hops++) {
        Dwarf_Die target;
        if (!dwarf_formref_die(&link, &target))
            break;
        die = target;
    }
    return die;
}

static void append_scope(GString *name, Dwarf_Die *scope)
{
    const char *part = text_of(scope, DW_AT_name);
    const char *nameless =
        dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
    g_string_append_printf(name, "%s::", part ?: nameless);
}

/* GCC gives no mangled name to what has no linkage: lambdas, and all that is instantiated with a
 * local type. A bare "operator()" or "allocate" would say nothing. */
static const char *qualified_name(HtDwarf *index, Dwarf_Die *function, const char *bare_name)
{
    Dwarf_Die declaration = declaration_of(*function);
    char *known = g_hash_table_lookup(index->texts, declaration.addr);
    if (known)
        return known;
    GString *name = g_string_new(NULL);
    Dwarf_Die *scopes = NULL;
    for (int i = dwarf_getscopes_die(&declaration, &scopes) - 1; i > 0; i--) {
        if (is_named_scope(dwarf_tag(&scopes[i])))
            append_scope(name, &scopes[i]);
    }
    free(scopes);
    known = g_string_free(g_string_append(name, bare_name), false);
    g_hash_table_insert(index->texts, declaration.addr, known);
    return known;
}

static bool is_cplusplus(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static const char *symbol_of(HtDwarf *index, Unit *unit, Dwarf_Die *function)
{
    const char *linked =
        text_of(function, DW_AT_linkage_name) ?: text_of(function, DW_AT_MIPS_linkage_name);
    const char *name = text_of(function, DW_AT_name);
    /* In C, a linkage name is only an internal alias. */
    if (!name || (linked && ht_is_mangled(linked)))
        return linked;
    bool inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
    return inlined && is_cplusplus(&unit->body) ? qualified_name(index, function, name) : name;
}

static HtSourceFrame frame_of(HtDwarf *index, Unit *unit, Dwarf_Die *function)
{
    return (HtSourceFrame){symbol_of(index, unit, function),
                           .source_name = text_of(function, DW_AT_name)};
}

static const char *whole_path(HtDwarf *index, Unit *unit, const char *path)
{
    char *whole = path ? g_hash_table_lookup(index->texts, path) : NULL;
    if (whole || !path)
        return whole;
    const char *folder = text_of(&unit->die, DW_AT_comp_dir) ?: "";
    /* Reproducible builds have relative folders, which libdw has already put in front. */
    whole = g_path_is_absolute(path)     ? g_canonicalize_filename(path, "/")
            : g_path_is_absolute(folder) ? g_canonicalize_filename(path, folder)
                                         : g_strdup(path);
    g_hash_table_insert(index->texts, (char *)path, whole);
    return whole;
}

static void set_call_place(HtDwarf *index, Unit *unit, Dwarf_Die *call, HtSourceFrame *caller)
{
    Dwarf_Files *files;
    size_t count;
    Dwarf_Word file = number_of(call, DW_AT_call_file);
    if (dwarf_getsrcfiles(&unit->body, &files, &count) == 0 && file < count)
        caller->file = whole_path(index, unit, dwarf_filesrc(files, file, NULL, NULL));
    caller->line = (uint32_t)number_of(call, DW_AT_call_line);
}

void ht_dwarf_find(HtDwarf *index, uint64_t address, GArray *frames)
{
    Span *span = find_span(index->unit_spans, address);
    if (!span)
        return;
    Unit *unit = span->unit;
    Dwarf_Die *function = find_function(index, unit, address);
    HtSourceFrame frame = function ? frame_of(index, unit, function) : (HtSourceFrame){0};
    unsigned first = frames->len;
    for (Dwarf_Die scope = function ? *function : (Dwarf_Die){0};
         function && descend(&scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        set_call_place(index, unit, &scope, &frame);
        g_array_insert_val(frames, first, frame);
        frame = frame_of(index, unit, &scope);
    }

    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = whole_path(index, unit, dwarf_linesrc(line, NULL, NULL));
        frame.line = (uint32_t)number;
    }
    g_array_insert_val(frames, first, frame);
}

/* 0 unless the variable has one fixed address. */
static uint64_t address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location, entry;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) != 0 ||
        count != 1)
        return 0;
    Dwarf_Addr address = steps->atom == DW_OP_addr ? steps->number : 0;
    if (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &entry) == 0)
        dwarf_formaddr(&entry, &address);
    return address;
}

static void list_variables(GArray *spans, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        uint64_t address = tag == DW_TAG_variable ? address_of(&die) : 0;
        if (address)
            g_array_append_vals(spans, &(Span){address, address + 1, .variable = die}, 1);
        if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            list_variables(spans, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* dwarf_decl_file() takes file 0 for none, which in DWARF 5 it is not. */
static const char *declaring_file(HtDwarf *index, Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Unit unit;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr_integrate(variable, DW_AT_decl_file, &attribute), &number) !=
            0 ||
        !dwarf_cu_die(attribute.cu, &unit.die, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit.die, &files, &count) != 0 || number >= count)
        return NULL;
    return whole_path(index, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

bool ht_dwarf_find_variable(HtDwarf *index, uint64_t address, Dwarf_Die *variable,
                            const char **file)
{
    if (!index->variables) {
        index->variables = g_array_new(false, false, sizeof(Span));
        for (size_t i = 0; i < index->units->len; i++) {
            Unit *unit = index->units->pdata[i];
            find_body(unit);
            list_variables(index->variables, &unit->body, 0);
        }
        g_array_sort(index->variables, compare_spans);
    }
    const Span *span = find_span(index->variables, address);
    if (!span)
        return false;
    *variable = span->variable;
    *file = declaring_file(index, variable);
    return true;
}
