profile_sources += files(
  'events.c',
  'function_costs.c',
  'leak_rows.c',
  'ledger.c',
  'names.c',
  'stack_tree.c',
  'store.c',
  'target.c',
  'timeline.c',
  'writer.c',
)
