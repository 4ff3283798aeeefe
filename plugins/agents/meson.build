changes = files('changes.c')
commands = files('commands.c')
plugin = {
  'sources': [changes, commands,
              files('accepted.c', 'additions.c', 'agents.c', 'copies.c', 'disk.c', 'document.c',
                    'dropped.c', 'exceptions.c', 'folders.c', 'grants.c', 'guard_lists.c',
                    'history.c', 'index.c', 'keys.c', 'login.c', 'loose.c', 'merge.c', 'mirror.c',
                    'names.c', 'needs.c', 'options.c', 'preset.c', 'private.c', 'record.c',
                    'relay.c', 'schema.c', 'sealing.c', 'settings.c', 'setup.c', 'shared.c',
                    'store.c', 'view.c', '../common/dotted.c', '../common/held.c',
                    '../common/tree.c')],
  'makes_manifest': true,
  'data': 'presets',
  'units': {'agent_changes': changes, 'agent_commands': commands},
  'fuzzers': {'agent_changes': changes, 'agent_commands': commands},
}

presets = []
foreach agent : ['aider', 'amp', 'auggie', 'claude', 'cline', 'codex', 'copilot', 'crush',
                 'cursor-agent', 'devin', 'droid', 'gemini', 'goose', 'grok', 'kilo', 'kimi',
                 'kiro-cli', 'opencode', 'pi', 'qwen']
  presets += files('presets' / agent + '.json')
endforeach
custom_target('agents-manifest', input: ['agents.json', presets], output: 'agents.json',
              command: [find_program('make_manifest.py'), '@INPUT@'], capture: true,
              install: true, install_dir: plugin_dir)

# A program of its own: only a run that changes a TOML file pays for the C++ runtime, and a file
# that crashes the parser cannot take the supervisor with it.
if toml_reader.found()
  executable('edit-toml', 'edit_toml.cpp', dependencies: [sdk, common, toml_reader],
             install: true, install_dir: plugin_dir / 'agents')
else
  warning('without toml++, the config.toml of Codex opens no host, and takes no changes from inside')
endif

sqlite = dependency('sqlite3', required: false)
if sqlite.found()
  executable('run-sql', 'run_sql.c', dependencies: sqlite,
             install: true, install_dir: plugin_dir / 'agents')
else
  warning('without SQLite, Codex on the host will resume a session from inside by its id alone')
endif
