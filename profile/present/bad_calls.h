/* Bad frees and failed allocations in words. New text is not yet printable. */
#pragma once

#include "profile/leaks/bad_calls.h"

/* In lower case: "double free", "invalid free", "mismatched free", "failed allocation". */
const char *ht_bad_kind_title(HtBadKind kind);

/* "2 double frees, 1 mismatched free", from counts by kind; empty if all are 0. */
char *ht_bad_calls_count(const uint64_t counts[HT_BAD_KIND_COUNT]);

/* What the source of an origin's site calls, as a programmer writes it: the outermost wrapper, or
 * else "free", "delete[]", "new" or the like. May be NULL. */
const char *ht_origin_callee_name(const HtRecording *recording, uint32_t origin);

/* Without figures: "double free in close_file". */
char *ht_bad_call_subject(const HtRecording *recording, const HtBadCall *call);

/* One line: "double free in close_file, of a block of 24 B from open_file (3 times)". */
char *ht_bad_call_message(const HtRecording *recording, const HtBadCall *call);

/* A stack to show, from ht_origin_site_cursor() on, under a label: "first freed by delete". */
typedef struct {
    char label[96];
    uint32_t origin;
} HtBadCallStack;

enum {
    HT_BAD_CALL_STACKS = 3
};

/* The call, the first free and the allocation, as far as they are known. Returns how many. */
size_t ht_bad_call_stacks(const HtRecording *recording, const HtBadCall *call,
                          HtBadCallStack stacks[HT_BAD_CALL_STACKS]);

/* For a call whose stack is not whole. */
#define HT_WHOLE_STACK_ADVICE                                                                      \
    "'heaptrack-c check -- PROGRAM' and 'record --clear' take the whole stack of a bad free."
