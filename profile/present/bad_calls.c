#include "profile/present/bad_calls.h"

#include "profile/analysis/names.h"
#include "profile/analysis/sites.h"
#include "profile/base/units.h"
#include "profile/present/frames.h"

#include <inttypes.h>

const char *ht_bad_kind_title(HtBadKind kind)
{
    static const char *const titles[HT_BAD_KIND_COUNT] = {"double free", "invalid free",
                                                          "mismatched free", "failed allocation"};
    return titles[kind];
}

char *ht_bad_calls_count(const uint64_t counts[HT_BAD_KIND_COUNT])
{
    GString *text = g_string_new(NULL);
    for (HtBadKind kind = 0; kind < HT_BAD_KIND_COUNT; kind++) {
        if (counts[kind])
            g_string_append_printf(text, "%s%s %s%s", text->len ? ", " : "",
                                   ht_format_count(counts[kind]).text, ht_bad_kind_title(kind),
                                   counts[kind] == 1 ? "" : "s");
    }
    return g_string_free(text, false);
}

static const char *allocator_name(const HtRecording *recording, uint32_t origin)
{
    static const char *const operators[][2] = {
        {"_Znw", "new"}, {"_Zna", "new[]"}, {"_Zdl", "delete"}, {"_Zda", "delete[]"}};
    const char *symbol = ht_origin_called_symbol(recording, origin);
    for (size_t i = 0; symbol && i < G_N_ELEMENTS(operators); i++) {
        if (g_str_has_prefix(symbol, operators[i][0]))
            return operators[i][1];
    }
    return symbol;
}

const char *ht_origin_callee_name(const HtRecording *recording, uint32_t origin)
{
    uint32_t wrapper = ht_origin_called_wrapper(recording, origin);
    return wrapper ? ht_function_short_name(recording, wrapper) : allocator_name(recording, origin);
}

char *ht_bad_call_subject(const HtRecording *recording, const HtBadCall *call)
{
    return g_strdup_printf("%s in %s", ht_bad_kind_title(call->kind),
                           ht_origin_site_name(recording, call->origin));
}

static void append_block(GString *text, const HtRecording *recording, const HtBadCall *call)
{
    if (call->block_origin)
        g_string_append_printf(text, "a block of %s from %s", ht_format_size(call->size).text,
                               ht_origin_site_name(recording, call->block_origin));
    else
        g_string_append(text, "a block whose allocation is not known");
}

static void append_pointer(GString *text, const HtRecording *recording, const HtBadCall *call)
{
    static const char *const places[HT_POINTER_KIND_COUNT] = {
        [HT_POINTER_STACK] = "to the stack",
        [HT_POINTER_GLOBAL] = "to a global variable or a constant",
        [HT_POINTER_UNKNOWN] = "to no heap block",
    };
    if (call->pointer != HT_POINTER_INTERIOR) {
        g_string_append_printf(text, "a pointer %s", places[call->pointer]);
        return;
    }
    g_string_append_printf(text, "a pointer %" PRIu64 " byte%s into ", call->offset,
                           call->offset == 1 ? "" : "s");
    append_block(text, recording, call);
}

static void append_request(GString *text, const HtBadCall *call)
{
    if (call->size == UINT64_MAX)
        g_string_append(text, "a size that is -1 or has overflowed");
    else if (call->size > INT64_MAX)
        g_string_append_printf(text, "a negative size, %" PRId64, (int64_t)call->size);
    else
        g_string_append_printf(text, "%s%s", call->count > 1 ? "up to " : "",
                               ht_format_size(call->size).text);
}

char *ht_bad_call_message(const HtRecording *recording, const HtBadCall *call)
{
    g_autofree char *subject = ht_bad_call_subject(recording, call);
    GString *text = g_string_new(subject);
    g_string_append(text, ", of ");
    if (call->kind == HT_BAD_FAILED)
        append_request(text, call);
    else if (call->kind == HT_BAD_INVALID)
        append_pointer(text, recording, call);
    else
        append_block(text, recording, call);
    if (call->kind == HT_BAD_MISMATCHED)
        g_string_append_printf(text, ": allocated by %s, freed by %s",
                               allocator_name(recording, call->block_origin) ?: "?",
                               allocator_name(recording, call->origin) ?: "?");
    if (call->count > 1)
        g_string_append_printf(text, " (%s times)", ht_format_count(call->count).text);
    return g_string_free(text, false);
}

size_t ht_bad_call_stacks(const HtRecording *recording, const HtBadCall *call,
                          HtBadCallStack stacks[HT_BAD_CALL_STACKS])
{
    static const char *const verbs[HT_BAD_KIND_COUNT] = {"freed again", "freed", "freed",
                                                         "asked for"};
    const HtBadCallStack all[] = {{.origin = call->origin},
                                  {"first freed", call->first_origin},
                                  {"allocated", call->block_origin}};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (!all[i].origin)
            continue;
        const char *callee = ht_origin_callee_name(recording, all[i].origin);
        HtBadCallStack *stack = &stacks[count++];
        stack->origin = all[i].origin;
        g_snprintf(stack->label, sizeof stack->label, "%s%s%s",
                   i ? all[i].label : verbs[call->kind], callee ? " by " : "", callee ?: "");
    }
    return count;
}
