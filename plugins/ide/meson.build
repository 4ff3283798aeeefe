plugin = {'sources': files('ide.c')}
