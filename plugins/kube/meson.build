plugin = {
  'sources': files('context.c', 'exec.c', 'kube.c'),
  'dependencies': [yaml_reader],
}
