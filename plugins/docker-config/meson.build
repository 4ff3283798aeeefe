plugin = {
  'sources': files('../common/dotted.c', '../common/refill.c', '../common/renewal.c',
                   '../common/seal.c', 'docker-config.c', 'login.c'),
}
