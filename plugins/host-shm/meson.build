plugin = {'sources': files('host-shm.c')}
