profile_sources = files(
  'data.c',
  'error.c',
  'format/chunk.c',
  'format/column.c',
  'pages.c',
  'text.c',
  'units.c',
)
subdir('analysis')
subdir('check')
subdir('import')
subdir('read')
subdir('sql')
subdir('write')

profile_library = static_library('profile', profile_sources, resources,
  include_directories: root_include, dependencies: [glib, sqlite, zstd, libm])
profile = declare_dependency(link_with: profile_library, include_directories: root_include,
  dependencies: [glib, libm])
