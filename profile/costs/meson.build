profile_sources += files(
  'costs.c',
  'estimates.c',
  'leftovers.c',
  'level.c',
  'measure_counters.c',
  'measure_cpu.c',
  'measure_growth.c',
  'measure_mapped.c',
  'measure_rss.c',
  'measure_scans.c',
  'measure_short_lived.c',
  'table.c',
)
