plugin = {
  'sources': files('../common/dotted.c', '../common/refill.c', '../common/renewal.c',
                   '../common/seal.c', 'aws.c', 'keys.c', 'profile.c'),
}
