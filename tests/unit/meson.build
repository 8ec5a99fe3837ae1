# Under a sanitizer, the cases that only add size are left out: -s skips one, and -p picks one.
test_arguments = get_option('b_sanitize') == 'none' ? {} : {
  'cap': ['-p', '/cap/agreement-finished'],
  'costs': ['-s', '/costs/checkpoints'],
  'leaks': ['-s', '/leaks/large-graph', '-s', '/leaks/paths'],
  'pages': ['-s', '/pages/random-heaps'],
}

# Each is NAME_test.c, a GLib test program.
unit_tests = [
  'advice',
  'growth',
  'mappings',
  'numbers',
  'trend',
  'words',
]

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: profile), timeout: 120)
endforeach

# These read made-up scans.
scanned_run = static_library('scanned_run', 'scanned_run.c', dependencies: profile)
foreach name : ['check', 'leaks']
  test(name, executable(name + '_test', name + '_test.c', link_with: scanned_run,
    dependencies: profile), args: test_arguments.get(name, []), timeout: 120)
endforeach

# These compare an analysis with a naive replay of a random run.
model = static_library('model', 'model.c', dependencies: profile)
foreach name : ['costs', 'parts', 'trees']
  test(name, executable(name + '_test', name + '_test.c', link_with: model, dependencies: profile),
    args: test_arguments.get(name, []), timeout: 120)
endforeach

test('cap', executable('cap_test', 'cap_test.c', 'service.c', dependencies: profile),
  args: test_arguments.get('cap', []), timeout: 300)

foreach name : ['bpf', 'heap', 'holders', 'inspection', 'marker', 'pages', 'process_tree']
  test(name, executable(name + '_test', name + '_test.c', dependencies: recorder),
    args: test_arguments.get(name, []), timeout: 120)
endforeach

test('wire', executable('wire_test', 'wire_test.c', '../../preload/stream/emit.c',
  '../../preload/unwind/stack_cache.c', '../../preload/unwind/arch/rule_@0@.c'.format(processor),
  dependencies: [glib, wire]))

test('expression', executable('expression_test', 'expression_test.c',
  '../../preload/unwind/expression.c', include_directories: root_include, dependencies: glib))

test('sampling', executable('sampling_test', 'sampling_test.c', '../../preload/system/address_set.c',
  '../../preload/system/pages.c', dependencies: [profile, wire]))

if processor == 'x86_64'
  test('eh_frame', executable('eh_frame_test', 'eh_frame_test.c', '../../preload/unwind/eh_frame.c',
    '../../preload/unwind/rule.c', '../../preload/unwind/arch/rule_x86_64.c',
    include_directories: root_include, dependencies: glib))
  test('patch', executable('patch_test', 'patch_test.c', '../../preload/linker/call_x86_64.c',
    dependencies: recorder))
endif
