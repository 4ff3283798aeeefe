# hutch looks in lib/hutch/plugins, also where Meson would choose lib64 or a multiarch folder.
project('@name@', 'c',
        version: '0.1.0',
        default_options: ['libdir=lib', 'c_std=gnu17', 'warning_level=2',
                          'buildtype=debugoptimized'])

plugin_dir = get_option('libdir') / 'hutch' / 'plugins'
manifest = files('@name@.json')

plugin = shared_module('@name@', '@name@.c',
                       name_prefix: '',
                       dependencies: dependency('hutch-plugin'),
                       gnu_symbol_visibility: 'hidden',
                       link_args: '-Wl,--no-undefined',
                       install: true,
                       install_dir: plugin_dir)
install_data(manifest, install_dir: plugin_dir)

test('@name@', find_program('test.sh'), args: [plugin, manifest])
