plugin = {'sources': files('ask.c')}
