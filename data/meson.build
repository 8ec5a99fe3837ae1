# The default lists and the schema are compiled in, so no program has to look for them.
resources = import('gnome').compile_resources('resources', 'resources.xml',
  c_name: 'ht_data', source_dir: ['.', '../profile/format'])
