data_dir = get_option('datadir')
install_data('completions/hutch.bash', rename: 'hutch',
             install_dir: data_dir / 'bash-completion' / 'completions')
install_data('completions/_hutch', install_dir: data_dir / 'zsh' / 'site-functions')
install_data('completions/hutch.fish', install_dir: data_dir / 'fish' / 'vendor_completions.d')

if not meson.is_cross_build()
  custom_target(output: 'policy.schema.json',
                input: [hutch, manifests],
                command: [find_program('make-schema'), '@INPUT@'],
                capture: true,
                install: true,
                install_dir: data_dir / 'hutch')
endif

install_data('apparmor/hutch', install_dir: data_dir / 'hutch' / 'apparmor')
install_data('seccomp/container.json', install_dir: data_dir / 'hutch' / 'seccomp')
