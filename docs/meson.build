scdoc = find_program('scdoc', native: true)

pages = {
  'hutch.1': custom_target(output: 'hutch.1.scd', input: ['man/hutch.1.scd', manifests],
                           command: [read_manifests, 'manual', '@INPUT@'],
                           capture: true),
  'hutch-plugin.3': files('man/hutch-plugin.3.scd'),
  'hutch-policy.5': files('man/hutch-policy.5.scd'),
}
foreach name, source : pages
  custom_target(output: name, input: source, command: scdoc, feed: true, capture: true,
                install: true, install_dir: get_option('mandir') / 'man' + name.split('.')[1])
endforeach
