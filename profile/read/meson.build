profile_sources += files(
  'database.c',
  'lives.c',
  'load_run.c',
  'load_stacks.c',
  'load_symbols.c',
  'log.c',
  'recording.c',
  'rows.c',
  'scans.c',
  'slices.c',
  'tally.c',
  'timeline.c',
)
