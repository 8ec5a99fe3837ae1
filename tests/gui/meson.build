shared_module('probe', 'probe.c', name_prefix: '', dependencies: [toolkit, json_glib])
