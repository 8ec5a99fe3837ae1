cli_sources = files(
  'export.c',
  'export/folded.c',
  'input.c',
  'main.c',
  'options.c',
  'output.c',
  'terminal.c',
)
