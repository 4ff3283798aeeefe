plugin = {
  'sources': files('ports.c', 'claim.c', 'discovery.c', 'opener.c', 'request.c'),
  'units': {'open_request': files('request.c')},
  'fuzzers': {'open_request': files('request.c')},
}

executable('xdg-open', 'xdg_open.c', dependencies: sdk,
           install: true, install_dir: plugin_dir / 'ports')
