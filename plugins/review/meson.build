plugin = {
  'sources': files('apply.c', 'command.c', 'diff.c', 'hold.c', 'list.c', 'place.c', 'review.c',
                   'scan.c', 'settle.c', 'store.c', '../common/held.c', '../common/tree.c'),
  'units': {'review_hold': files('hold.c')},
}
