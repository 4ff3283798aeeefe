plugin = {
  'sources': files('containers.c', 'ids.c', 'owners.c', 'programs.c', 'project.c', 'registries.c',
                   'sandbox.c', 'walk.c'),
}

executable('engine', 'engine.c', 'engine_carry.c', 'engine_daemon.c', 'engine_fail.c',
           'engine_proxy.c', 'engine_runc.c', 'engine_store.c', 'walk.c',
           dependencies: sdk, install: true, install_dir: plugin_dir / 'containers')
