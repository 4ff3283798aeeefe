plugin = {'sources': files('docker.c')}
