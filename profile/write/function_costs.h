/* Writes `function_costs`, in time proportional to the number of stack nodes. */
#pragma once

#include "profile/write/ledger.h"
#include "profile/write/names.h"
#include "profile/write/stack_tree.h"

void ht_write_function_costs(HtStore *store, const HtLedger *ledger, const HtStackTree *tree,
                             const HtNames *names);
