plugin = {
  'sources': files('account.c', 'gcloud.c'),
  'dependencies': [dependency('sqlite3', version: '>=3.36', required: false)],
}
