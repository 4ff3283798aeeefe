ssh_parsers = {'ssh_agent': files('filter.c', 'service.c'), 'ssh_remotes': files('remotes.c')}
plugin = {
  'sources': files('files.c', 'filter.c', 'hosts.c', 'remotes.c', 'service.c', 'ssh.c'),
  'dependencies': [dependency('threads')],
  'units': ssh_parsers + {'ssh_config': []},
  'fuzzers': ssh_parsers,
}
