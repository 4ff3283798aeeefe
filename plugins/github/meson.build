plugin = {
  'sources': files('github.c', 'hosts.c'),
  'dependencies': [dependency('yaml-0.1', required: false)],
}
