plugin = {
  'sources': files('key.c', 'object.c', 'sign.c', 'signer.c'),
  'units': {'signed_object': files('object.c')},
  'fuzzers': {'signed_object': files('object.c')},
}

executable('git-signer', 'client.c', dependencies: sdk,
           install: true, install_dir: plugin_dir / 'sign')
