toolchain_settings = files('formats.c', 'lines.c', 'settings.c')
toolchain_table = custom_target(
  'toolchain-table', input: 'table.json', output: 'shipped_table.c',
  command: [find_program('python3'), files('embed.py'), '@INPUT@', '@OUTPUT@'])
plugin = {
  'sources': [files('built_in.c', 'caches.c', 'config.c', 'installations.c', 'installs.c', 'layers.c',
                    'logins.c', 'lookup.c', 'matches.c', 'memory.c', 'mirrors.c', 'npm.c', 'packed.c',
                    'programs.c', 'project.c', 'route.c', 'table.c', 'table_check.c', 'toolchains.c',
                    'variables.c', '../common/parse.c', '../common/seal.c'),
              toolchain_settings, toolchain_table],
}

# The plugin loads the libraries' readers when it needs them, but its tests link them.
if toml_reader.found() and xml_reader.found() and yaml_reader.found()
  subject = declare_dependency(sources: toolchain_settings, include_directories: ['.', '..'],
                               dependencies: [toml_reader, xml_reader, yaml_reader])
  units += {'toolchain_settings': subject}
  fuzzers += {'toolchain_settings': subject}
endif
