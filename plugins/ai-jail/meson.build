ai_jail_reader = files('keys.c', 'layer.c', 'toml_tree.cpp')
plugin = {
  'sources': files('ai-jail.c') + ai_jail_reader,
  'dependencies': [add_languages('cpp', native: false, required: false)
                   ? dependency('tomlplusplus', version: '>=3.3', required: false)
                   : dependency('', required: false)],
  'units': {'ai_jail': ai_jail_reader},
  'fuzzers': {'ai_jail': ai_jail_reader},
}
