llhttp = dependency('libllhttp', required: false)
if not llhttp.found() and fs.is_file('/usr/share/llhttp/llhttp.c')
  # Debian 12 ships only the sources, which are generated and not free of warnings.
  llhttp_headers = include_directories('/usr/share/include/llhttp', is_system: true)
  llhttp = declare_dependency(
    include_directories: llhttp_headers,
    link_with: static_library(
      'llhttp',
      '/usr/share/llhttp/api.c', '/usr/share/llhttp/http.c', '/usr/share/llhttp/llhttp.c',
      include_directories: llhttp_headers,
      c_args: ['-w', '-DLLHTTP_STRICT_MODE=1'],
      gnu_symbol_visibility: 'hidden',
      pic: true))
endif

rewriting = files('exchange.c', 'graphql.c', 'message.c', 'request.c', 'response.c', 'scrub.c',
                  'sites.c', 'target.c')
plugin = {
  'sources': rewriting + files('authority.c', 'connection.c', 'copies.c', 'placeholder.c',
                               'refusals.c', 'secret.c', 'service.c', 'trust.c', 'value.c'),
  'dependencies': [dependency('openssl', version: '>=3.0', required: false), llhttp,
                   dependency('threads')],
  'units': {'http': rewriting},
  'fuzzers': {'http': rewriting},
}
