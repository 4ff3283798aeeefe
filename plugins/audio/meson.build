plugin = {'sources': files('audio.c')}
