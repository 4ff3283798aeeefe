# A plugin that always needs this reader depends on `xml_reader`. One that seldom does loads the
# module, through common/parse.c.
xml_library = dependency('expat', required: false)
xml_reader = xml_library
if xml_library.found()
  xml_reader = declare_dependency(
    link_whole: static_library('xml_tree', 'xml_tree.c', dependencies: [sdk, xml_library],
                               gnu_symbol_visibility: 'hidden', build_by_default: false),
    dependencies: xml_library)
  if 'auto' in get_option('plugins') or 'toolchains' in get_option('plugins')
    shared_module('xml', name_prefix: '', dependencies: [sdk, xml_reader],
                  install: true, install_dir: plugin_dir / 'common')
  endif
endif
if xml_reader.found()
  units += {'xml_tree': declare_dependency(include_directories: '../..', dependencies: xml_reader)}
endif
