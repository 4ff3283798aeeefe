toolchain_settings = files('settings.c', 'ini.c', 'toml.c', 'xml.c', 'yaml.c')
plugin = {
  'sources': [files('toolchains.c', 'table.c', 'route.c', 'programs.c', 'mirrors.c', 'npm.c'),
              toolchain_settings],
  'data': 'data',
  'units': {'toolchain_settings': toolchain_settings},
  'fuzzers': {'toolchain_settings': toolchain_settings},
}
