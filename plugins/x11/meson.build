plugin = {'sources': files('x11.c')}
