plugin = {'sources': files('pictures.c')}
