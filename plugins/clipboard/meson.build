plugin = {'sources': files('clipboard.c', 'exchange.c')}

executable('clipboard-client', 'client.c', dependencies: sdk,
           install: true, install_dir: plugin_dir / 'clipboard')
