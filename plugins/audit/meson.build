reader = files('chain.c', 'record.c', 'table.c')
plugin = {
  'sources': [reader, files('audit.c', 'command.c', 'fold.c', 'forward.c', 'log.c', 'store.c',
                            'writer.c')],
  'dependencies': [dependency('libsodium', required: false)],
  'units': {'audit': [reader, files('fold.c')]},
  'fuzzers': {'audit': reader},
}
