ai_jail_reader = files('keys.c', 'layer.c')
plugin = {
  'sources': files('ai-jail.c') + ai_jail_reader,
  'dependencies': [toml_reader],
  'units': {'ai_jail': ai_jail_reader},
  'fuzzers': {'ai_jail': ai_jail_reader},
}
