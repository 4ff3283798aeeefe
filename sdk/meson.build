cc.has_header('jsmn.h', required: true)

sdk_includes = include_directories('.', '../include')
helpers_library = static_library(
  'hutch-helpers',
  files('helpers/arena.c', 'helpers/buffer.c', 'helpers/channel.c', 'helpers/file.c',
        'helpers/glob.c', 'helpers/json.c', 'helpers/json_value.c', 'helpers/path.c',
        'helpers/sdk.c', 'helpers/text.c'),
  include_directories: sdk_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true)
sdk = declare_dependency(include_directories: sdk_includes, link_with: helpers_library)

install_headers('../include/hutch/plugin.h', subdir: 'hutch')
install_subdir('helpers', install_dir: get_option('includedir') / 'hutch',
               exclude_files: ['arena.c', 'buffer.c', 'channel.c', 'file.c', 'glob.c', 'json.c',
                               'json_value.c', 'path.c', 'sdk.c', 'text.c'])
