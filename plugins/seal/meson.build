plugin = {'sources': files('seal.c')}
