# Each folder's meson.build sets `plugin` to a dictionary:
#   sources       its files, unless its manifest is all of it
#   dependencies  its libraries, looked up with `required: false`
#   data          a folder to install as NAME/ beside NAME.so
#   makes_manifest  true if it builds and installs NAME.json itself
#   units         {NAME: sources} for tests/unit/test_NAME.c
#   fuzzers       {NAME: sources} for tests/fuzz/fuzz_NAME.c
bundled = ['agents', 'ai-jail', 'ask', 'audio', 'audit', 'aws', 'clipboard', 'containers',
           'display', 'docker', 'docker-config', 'gcloud', 'git', 'github', 'gpu', 'guard',
           'host-shm', 'ide', 'kube', 'kvm', 'nested', 'nix', 'pictures', 'ports', 'ptrace',
           'rescue', 'review', 'seal', 'secret', 'sign', 'ssh', 'systemd-user', 'tailscale',
           'toolchains', 'vm', 'x11']

foreach name : ['toml', 'xml', 'yaml']
  subdir('common' / name)
endforeach

# Code that only bundled plugins share is included as "common/NAME.h".
common = declare_dependency(include_directories: '.')

automatic = get_option('plugins') == ['auto']
built = []
manifests = []
left_out = []
chosen = automatic ? bundled : run_command(read_manifests, 'needs', meson.current_source_dir(),
                                           get_option('plugins'), check: true).stdout().split()
foreach name : chosen
  assert(name in bundled, 'there is no plugin named "@0@"'.format(name))
  subdir(name)

  libraries = plugin.get('dependencies', [])
  complete = true
  foreach library : libraries
    complete = complete and library.found()
  endforeach
  if not complete
    assert(automatic, 'the plugin "@0@" needs a library that was not found'.format(name))
    left_out += name
    continue
  endif

  built += name
  manifests += files(name / name + '.json')
  if 'sources' in plugin
    shared_module(name, plugin['sources'],
                  name_prefix: '',
                  dependencies: [sdk, common, libraries],
                  gnu_symbol_visibility: 'hidden',
                  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
                  install: true,
                  install_dir: plugin_dir)
  endif
  if not plugin.get('makes_manifest', false)
    install_data(name / name + '.json', install_dir: plugin_dir)
  endif
  if 'data' in plugin
    install_subdir(name / plugin['data'], install_dir: plugin_dir / name, strip_directory: true)
  endif

  uses = {'include_directories': include_directories(name), 'dependencies': [common, libraries]}
  foreach unit, sources : plugin.get('units', {})
    units += {unit: declare_dependency(sources: sources, kwargs: uses)}
  endforeach
  foreach fuzzer, sources : plugin.get('fuzzers', {})
    fuzzers += {fuzzer: declare_dependency(sources: sources, kwargs: uses)}
  endforeach
endforeach

summary({'built': built, 'left out for a missing library': left_out},
        section: 'Plugins', list_sep: ', ')
