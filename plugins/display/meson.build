plugin = {'sources': files('display.c')}
