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

# What passes between a client and a server, without any I/O.
rewriting = files('../common/dotted.c', 'coding.c', 'exchange.c', 'form.c', 'head.c', 'http1.c',
                  'http2.c', 'judge.c', 'message.c', 'presented.c', 'reading.c', 'redirects.c',
                  'request.c', 'response.c', 'rules.c', 'scrub.c', 'sigv4.c', 'sites.c', 'stream.c',
                  'swap.c', 'target.c', 'tokens.c')
serving = files('authority.c', 'connection.c', 'peer.c', 'service.c', 'tls.c')
supervising = files('../common/renewal.c', 'copies.c', 'described.c', 'forwards.c', 'grants.c', 'java.c',
                    'link.c', 'login_file.c', 'placeholder.c', 'refusals.c', 'schema.c', 'secret.c',
                    'supply.c', 'trust.c', 'value.c', 'values.c')
plugin = {
  'sources': rewriting + serving + supervising,
  'dependencies': [dependency('openssl', version: '>=3.0', required: false), llhttp,
                   dependency('libnghttp2', required: false), dependency('threads')],
  'units': {'http': rewriting, 'sigv4': rewriting},
  'fuzzers': {'http': rewriting},
}
