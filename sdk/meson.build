cc.has_header('jsmn.h', required: true)

helper_names = [
  'arena.c',
  'base64.c',
  'buffer.c',
  'channel.c',
  'endpoint.c',
  'file.c',
  'git_config.c',
  'git_include.c',
  'git_index.c',
  'git_repository.c',
  'glob.c',
  'ini.c',
  'json.c',
  'json_value.c',
  'links.c',
  'login.c',
  'path.c',
  'sdk.c',
  'ssh_config.c',
  'text.c',
  'url.c',
]
helper_sources = []
foreach name : helper_names
  helper_sources += files('helpers' / name)
endforeach

sdk_includes = include_directories('.', '../include')
helpers_library = static_library(
  'hutch-helpers', helper_sources,
  include_directories: sdk_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true)
sdk = declare_dependency(include_directories: sdk_includes, link_with: helpers_library)

install_headers('../include/hutch/plugin.h', subdir: 'hutch')
install_subdir('helpers', install_dir: get_option('includedir') / 'hutch',
               exclude_files: helper_names)

# `hutch plugins new` copies this.
install_subdir('template', install_dir: get_option('libdir') / 'hutch')

# Instrumented helpers need the sanitizers' libraries wherever they are linked.
sanitizers = get_option('b_sanitize')
runtimes = sanitizers == 'none' ? [] : ['-fsanitize=' + sanitizers]

# The helpers' headers name each other as "helpers/NAME.h", hence the second include folder.
import('pkgconfig').generate(
  helpers_library,
  name: 'hutch-plugin',
  description: 'The hutch plugin interface and its helper library',
  subdirs: ['.', 'hutch'],
  libraries: runtimes,
  variables: {'plugindir': '${libdir}/hutch/plugins'})

units += {'login_helpers': sdk}
units += {'git_config': sdk, 'git_index': sdk}
fuzzers += {'git_config': sdk, 'git_index': sdk}
units += {'glob': sdk, 'json': sdk}
fuzzers += {'glob': sdk, 'json': sdk}
