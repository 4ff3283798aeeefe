plugin = {
  'sources': files('context.c', 'exec.c', 'kube.c', 'yaml_tree.c'),
  'dependencies': [dependency('yaml-0.1', required: false)],
  'units': {'kube_yaml': files('yaml_tree.c')},
}
