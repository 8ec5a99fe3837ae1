wire_sources = files(
  'wire/environment.c',
  'wire/executable.c',
  'wire/shared.c',
)

wire = declare_dependency(include_directories: root_include,
  link_with: static_library('wire', wire_sources, 'wire/decoder.c', include_directories: root_include))

libunwind_headers = dependency('libunwind').partial_dependency(compile_args: true, includes: true)

# It runs inside other people's programs: no sanitizer, no lazy binding (whose resolver needs
# kilobytes of stack), and no compiler that turns a hook's body into a call of a hook.
preload = shared_module('heaptrack-c-preload', wire_sources,
  'attach.c',
  'binding.c',
  'emit.c',
  'follow.c',
  'hooks/api.c',
  'hooks/exec.c',
  'hooks/exit.c',
  'hooks/fork.c',
  'hooks/jemalloc.c',
  'hooks/loader.c',
  'hooks/malloc.c',
  'hooks/mappings.c',
  'hooks/names.c',
  'hooks/operators.c',
  'hooks/sandbox.c',
  'hooks/shell.c',
  'linkage.c',
  'messages.c',
  'modules.c',
  'real.c',
  'session.c',
  'thread.c',
  'unwind/eh_frame.c',
  'unwind/fallback.c',
  'unwind/memo.c',
  'unwind/rule_cache.c',
  'unwind/stack.c',
  'unwind/unwind.c',
  c_args: [
    '-DHT_PORTABLE_UNWIND=@0@'.format(get_option('portable_unwind').to_int()),
    '-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-fno-plt', '-fasynchronous-unwind-tables',
    '-fno-builtin-malloc', '-fno-builtin-calloc', '-fno-delete-null-pointer-checks',
    cc.get_supported_arguments('-mprfchw'),
  ],
  link_args: ['-Wl,-z,now', '-Wl,-z,defs', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  include_directories: root_include,
  dependencies: libunwind_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: preload_folder)
