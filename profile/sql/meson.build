profile_sources += files(
  'allocations.c',
  'query.c',
  'stacks.c',
  'table.c',
)
