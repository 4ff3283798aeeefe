plugin = {
  'sources': files('../common/dotted.c', '../common/refill.c', '../common/renewal.c',
                   '../common/seal.c', 'context.c', 'exec.c', 'kube.c', 'sealed.c'),
  'dependencies': [yaml_reader],
}
