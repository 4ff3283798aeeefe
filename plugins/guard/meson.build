merging = files('harmless.c', 'merge.c')
plugin = {
  'sources': merging + files('aside.c', 'copies.c', 'follow.c', 'guard.c', 'inspect.c', 'layout.c',
                             'notices.c', 'protect.c', 'search.c', 'settings.c'),
  'units': {'guard_merge': merging},
  'fuzzers': {'guard_merge': merging},
}
