# A plugin that always needs this reader depends on `toml_reader`. One that seldom does loads the
# module, through common/parse.c.
toml_reader = dependency('', required: false)
toml_library = toml_reader
if get_option('plugins') != [] and add_languages('cpp', native: false, required: false)
  toml_library = dependency('tomlplusplus', version: '>=3.3', required: false)
endif
if toml_library.found()
  toml_reader = declare_dependency(
    link_whole: static_library('toml_tree', 'toml_tree.cpp', dependencies: [sdk, toml_library],
                               gnu_symbol_visibility: 'hidden', build_by_default: false),
    dependencies: toml_library)
  if ('auto' in get_option('plugins') or 'toolchains' in get_option('plugins')
      or 'agents' in get_option('plugins'))
    shared_module('toml', name_prefix: '', dependencies: [sdk, toml_reader], link_language: 'cpp',
                  install: true, install_dir: plugin_dir / 'common')
  endif
endif
