merging = files('../common/git_harmless.c', '../common/git_merge.c', '../common/git_table.c')
plugin = {
  'sources': merging + files('anchors.c', 'baseline.c', 'carry.c', 'compare.c', 'covers.c',
                             'decide.c', 'files.c', 'find.c', 'guard.c', 'history.c', 'items.c',
                             'keys.c', 'known.c', 'live.c', 'map.c', 'names.c', 'plumbing.c',
                             'private.c', 'question.c', 'record.c', 'refs.c', 'report.c',
                             'repositories.c', 'scope.c', 'search.c', 'shadows.c', 'spare.c',
                             'urgent.c', '../common/held.c', '../common/tree.c'),
  'data': 'inside',
  'units': {'guard_merge': merging},
  'fuzzers': {'guard_merge': merging},
}
