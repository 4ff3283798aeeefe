toolchain_settings = files('settings.c', 'ini.c', 'toml.c', 'xml.c', 'yaml.c')
toolchain_table = custom_target(
  'toolchain-table', input: 'table.json', output: 'shipped_table.c',
  command: [find_program('python3'), files('embed.py'), '@INPUT@', '@OUTPUT@'])
plugin = {
  'sources': [files('toolchains.c', 'table.c', 'route.c', 'programs.c', 'mirrors.c', 'npm.c'),
              toolchain_settings, toolchain_table],
  'units': {'toolchain_settings': toolchain_settings},
  'fuzzers': {'toolchain_settings': toolchain_settings},
}
