plugin = {'sources': files('docker-config.c')}
