# The default lists and the schema are compiled in, so no program has to look for them.
resources = import('gnome').compile_resources('resources', 'resources.xml',
  c_name: 'ht_data', source_dir: ['.', '../profile/format'])

install_headers('include/heaptrack-c.h')
import('pkgconfig').generate(name: 'heaptrack-c', install_dir: get_option('datadir') / 'pkgconfig',
  description: 'Marks, pauses and pool allocations for programs that heaptrack-c records')
