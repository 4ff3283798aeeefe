plugin = {
  'sources': files('apply.c', 'changes.c', 'checkout.c', 'choose.c', 'command.c', 'config.c',
                   'diff.c', 'discard.c', 'discover.c', 'git.c', 'history.c', 'hold.c', 'ignored.c',
                   'import.c', 'judge.c', 'keep.c', 'keys.c', 'layer.c', 'list.c', 'locks.c',
                   'map.c', 'observe.c', 'origin.c', 'owners.c', 'pager.c', 'patch.c', 'place.c',
                   'publish.c', 'refs.c', 'reftable.c', 'rename.c', 'repository.c', 'review.c',
                   'rows.c', 'scan.c', 'settle.c', 'show.c', 'start.c', 'store.c', 'summary.c',
                   'survey.c', 'tools.c', 'transfer.c', 'update.c', '../common/git_harmless.c',
                   '../common/git_merge.c', '../common/git_table.c', '../common/held.c',
                   '../common/tree.c'),
  'data': 'inside',
  'units': {'review_hold': files('hold.c')},
}
