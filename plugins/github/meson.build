plugin = {
  'sources': files('github.c', 'hosts.c'),
  'dependencies': [yaml_reader],
}
