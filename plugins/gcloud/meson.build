plugin = {
  'sources': files('../common/dotted.c', '../common/seal.c', 'account.c', 'gcloud.c', 'sealed.c',
                   'setup.c'),
  'dependencies': [dependency('sqlite3', version: '>=3.36', required: false)],
}
