#include "profile/analysis/block_types.h"

#include "profile/analysis/names.h"
#include "profile/analysis/pattern.h"
#include "profile/analysis/sites.h"

#include <string.h>

/* The lists hold patterns for a function's name up to its first template argument. */

/* These allocate one object of their first template argument. */
static const char *const makers[] = {"std::make_shared*",
                                     "std::allocate_shared*",
                                     "std::make_unique*",
                                     "alloc::boxed::Box",
                                     "alloc::rc::Rc",
                                     "alloc::sync::Arc",
                                     NULL};

/* Rust's headers of reference counts, which stand for the value that follows them. */
static const char *const counted[] = {"alloc::rc::RcBox", "alloc::rc::RcInner",
                                      "alloc::sync::ArcInner", NULL};

static const char *const containers[] = {
    "std::vector",   "std::deque", "std::list",     "std::forward_list", "std::map",
    "std::multimap", "std::set",   "std::multiset", "std::unordered_*",  NULL};

/* These allocate only on behalf of their caller. Any other wrapper ends the search: it may be the
 * constructor of what a maker further out has made, allocating something else. */
static const char *const helpers[] = {"*alloc",
                                      "operator new*",
                                      "*::*allocator",
                                      "std::allocator_traits",
                                      "std::__allocate*",
                                      "std::__libcpp_*",
                                      "std::__shared_*",
                                      "std::shared_ptr",
                                      "std::_Vector_base",
                                      "std::__split_buffer",
                                      "std::_Deque_base",
                                      "std::_List_base",
                                      "std::_Fwd_list_base",
                                      "std::_Rb_tree",
                                      "std::__tree",
                                      "std::_Hashtable",
                                      "std::__hash_table",
                                      "std::__detail::_Hashtable_alloc",
                                      "std::__detail::_AllocNode",
                                      "std::__detail::_Map_base",
                                      "std::__detail::_Insert*",
                                      "alloc::alloc::*",
                                      "alloc::boxed::box_new*",
                                      NULL};

static bool is_among(const char *const *patterns, const char *name)
{
    g_autofree char *head = g_strndup(name, strcspn(name, "<"));
    return ht_patterns_match(patterns, head);
}

/* Without the namespaces that nobody writes, and the bracket that opens Rust's <Type>::method. */
static char *plain_name(const char *name)
{
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    GString *plain = g_string_new(name + (*name == '<'));
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        g_string_replace(plain, noise[i], "", 0);
    return g_string_free(plain, FALSE);
}

/* The first argument of the first template in `name`, or NULL. */
static char *first_argument(const char *name)
{
    const char *open = strchr(name, '<');
    int depth = 0;
    for (const char *next = open ? open + 1 : ""; *next; next++) {
        bool closes = strchr(">)]}", *next) && !(*next == '>' && next[-1] == '-');
        if (depth == 0 && (closes || *next == ','))
            return next > open + 1 ? g_strchomp(g_strndup(open + 1, (size_t)(next - open - 1)))
                                   : NULL;
        depth += !!strchr("<([{", *next) - closes;
    }
    return NULL;
}

/* Rust's legacy mangling spells only the parameter, as in Rc<T>::new. The recorder adds the
 * argument from the debug information: Rc<T>::new<app::Session>. */
static char *made_by_rust(const char *name)
{
    const char *method = g_strrstr(name, ">::new");
    if (!method)
        return NULL;
    g_autofree char *type = first_argument(name);
    if (g_strcmp0(type, "T") == 0) {
        g_free(type);
        type = first_argument(method);
    }
    return type && is_among(counted, type) ? first_argument(type) : g_steal_pointer(&type);
}

char *ht_block_type(const HtRecording *recording, uint32_t origin)
{
    HtCursor site = ht_origin_site_cursor(recording, origin);
    for (HtCursor at = ht_cursor_at(recording, recording->origins[origin].stack);
         !ht_cursor_equal(at, site); ht_cursor_step(recording, &at)) {
        const HtFrame *frame = &recording->frames[at.frame];
        g_autofree char *name = plain_name(ht_function_bare_name(recording, frame->function));
        if (g_str_has_prefix(name, "std::basic_string<char,"))
            return g_strdup("std::string");
        if (is_among(helpers, name))
            continue;
        /* Without debug information, the call may be that of any constructor inlined here. */
        if (!frame->file)
            return NULL;
        if (is_among(makers, name))
            return g_str_has_prefix(name, "std::") ? first_argument(name) : made_by_rust(name);
        return is_among(containers, name) ? g_strndup(name, strcspn(name, "<")) : NULL;
    }
    return NULL;
}
