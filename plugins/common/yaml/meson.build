# A plugin that always needs this reader depends on `yaml_reader`. One that seldom does loads the
# module, through common/parse.c.
yaml_library = dependency('yaml-0.1', required: false)
yaml_reader = yaml_library
if yaml_library.found()
  yaml_reader = declare_dependency(
    link_whole: static_library('yaml_tree', 'yaml_tree.c', dependencies: [sdk, yaml_library],
                               gnu_symbol_visibility: 'hidden', build_by_default: false),
    dependencies: yaml_library)
  if 'auto' in get_option('plugins') or 'toolchains' in get_option('plugins')
    shared_module('yaml', name_prefix: '', dependencies: [sdk, yaml_reader],
                  install: true, install_dir: plugin_dir / 'common')
  endif
endif
if yaml_reader.found()
  units += {'yaml_tree': declare_dependency(include_directories: '../..', dependencies: yaml_reader)}
endif
