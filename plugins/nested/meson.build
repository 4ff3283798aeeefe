plugin = {'sources': files('nested.c')}
