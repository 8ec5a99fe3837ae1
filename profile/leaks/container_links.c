#include "profile/leaks/container_links.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"

#include <string.h>

typedef enum {
    NOT_LOOKED_AT,
    OTHER,
    OBJECT,           /* from operator new, and known to hold no shared_ptr's counts */
    TREE_NODE,        /* of libstdc++: parent, left, right */
    LIBCXX_TREE_NODE, /* left, right, parent */
    LIST_NODE,        /* both neighbours */
    RUST_NODE,        /* of a BTreeMap or LinkedList, which never points to its owner */
    BUCKETS,          /* one of which points into the table itself */
} Role;

struct HtContainerLinks {
    const HtRecording *recording;
    uint8_t *roles; /* by origin */
};

/* Patterns for the function that asked an allocator for the block, without template arguments.
 * The first that matches counts. The outer functions stand for those inlined into them. */
static const struct {
    const char *pattern;
    Role role;
} callers[] = {
    {"std::*_Hashtable*::_M_allocate_buckets", BUCKETS},
    {"std::_Hashtable::_M_rehash*", BUCKETS},
    {"std::_Hashtable::_M_insert_*_node", BUCKETS},
    {"std::*__hash_table::*rehash*", BUCKETS},
    {"std::*_Hashtable*", OTHER},
    {"std::_Rb_tree::*", TREE_NODE},
    {"std::map::*", TREE_NODE},
    {"std::multimap::*", TREE_NODE},
    {"std::set::*", TREE_NODE},
    {"std::multiset::*", TREE_NODE},
    {"std::*::__tree::*", LIBCXX_TREE_NODE},
    {"std::*_List_base::*", LIST_NODE},
    {"std::*::__list_imp::*", LIST_NODE},
    {"std::list::*", LIST_NODE},
    {"std::*::list::*", LIST_NODE},
    {"std::*shared*", OTHER},
    {"alloc::rc::*", OTHER},
    {"alloc::sync::*", OTHER},
    {"alloc::collections::btree::*", RUST_NODE},
    {"alloc::collections::linked_list::*", RUST_NODE},
};

HtContainerLinks *ht_container_links_new(const HtRecording *recording)
{
    HtContainerLinks *links = g_new(HtContainerLinks, 1);
    *links = (HtContainerLinks){recording, g_new0(uint8_t, recording->origin_count + 1ul)};
    return links;
}

void ht_container_links_free(HtContainerLinks *links)
{
    g_free(links->roles);
    g_free(links);
}

static char *without_template_arguments(const char *name)
{
    GString *plain = g_string_new(NULL);
    name += *name == '<'; /* Rust's <Type>::function */
    for (int depth = 0; *name; name++) {
        depth += *name == '<';
        if (!depth)
            g_string_append_c(plain, *name);
        depth -= depth && *name == '>';
    }
    return g_string_free(plain, FALSE);
}

static bool is_allocator(const char *name)
{
    const char *scope = strrchr(name, ':');
    return strstr(scope ?: name, "alloc") || strstr(name, "operator new") ||
           g_str_has_prefix(name, "alloc::");
}

static Role find_role(const HtRecording *recording, uint32_t origin)
{
    uint32_t stack = recording->origins[origin].stack;
    const char *allocator = ht_stack_location(recording, stack)->allocator;
    bool from_new = allocator && g_str_has_prefix(allocator, "_Znw");
    for (HtCursor at = ht_cursor_at(recording, stack); at.frame; ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        g_autofree char *name =
            without_template_arguments(ht_function_bare_name(recording, frame->function));
        for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
            if (ht_pattern_matches(callers[i].pattern, name))
                return callers[i].role;
        }
        if (!is_allocator(name)) /* Without debug information, make_shared may be inlined. */
            return from_new && frame->file ? OBJECT : OTHER;
    }
    return OTHER;
}

static Role role_of(HtContainerLinks *links, const HtBlockGraph *graph, uint32_t block)
{
    uint32_t origin = links->recording->leaks[graph->leaks[block]].origin;
    if (links->roles[origin] == NOT_LOOKED_AT)
        links->roles[origin] = find_role(links->recording, origin);
    return links->roles[origin];
}

bool ht_is_container_storage(HtContainerLinks *links, const HtBlockGraph *graph, uint32_t block)
{
    return role_of(links, graph, block) >= TREE_NODE;
}

/* Whether `edge`, whose target points at `block` in turn, is a container's link to its owner. A
 * node has one such edge at most: the scan lists equal pointers in a row once. */
static bool leads_to_owner(HtContainerLinks *links, const HtBlockGraph *graph, uint32_t block,
                           size_t edge)
{
    if (graph->to_owner && graph->to_owner[edge])
        return true;
    size_t first = graph->first_edges[block];
    Role role = role_of(links, graph, block);
    /* An empty list that is an object's first member points to the object's start. */
    if (graph->edges[edge] == block)
        return role == OBJECT && edge == first;
    if (role == BUCKETS)
        return true;
    static const size_t places[] = {
        [TREE_NODE] = 1, [LIBCXX_TREE_NODE] = 3, [LIST_NODE] = 2, [RUST_NODE] = 0};
    if (edge - first >= places[role] || role_of(links, graph, graph->edges[edge]) == role)
        return false;
    while (first < edge && role_of(links, graph, graph->edges[first]) == role)
        first++;
    return first == edge;
}

HtBlockGraph *ht_without_container_links(HtContainerLinks *links, const HtBlockGraph *graph,
                                         const HtBlockGraph *reversed)
{
    uint32_t count = graph->block_count;
    HtBlockGraph *rest = g_new(HtBlockGraph, 1);
    *rest =
        (HtBlockGraph){count, g_memdup2(graph->leaks, count * sizeof *graph->leaks),
                       g_memdup2(graph->sizes, count * sizeof *graph->sizes),
                       g_new(size_t, count + 1ul), g_new(uint32_t, graph->first_edges[count] + 1)};
    /* By block: the latest block that it was seen to point to, plus 1. */
    g_autofree uint32_t *points_to = g_new0(uint32_t, count);
    size_t kept = 0;
    for (uint32_t block = 0; block < count; block++) {
        for (size_t edge = reversed->first_edges[block]; edge < reversed->first_edges[block + 1];
             edge++)
            points_to[reversed->edges[edge]] = block + 1;
        rest->first_edges[block] = kept;
        for (size_t edge = graph->first_edges[block]; edge < graph->first_edges[block + 1];
             edge++) {
            uint32_t target = graph->edges[edge];
            if (points_to[target] != block + 1 || !leads_to_owner(links, graph, block, edge))
                rest->edges[kept++] = target;
        }
    }
    rest->first_edges[count] = kept;
    return rest;
}
