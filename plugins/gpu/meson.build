plugin = {'sources': files('gpu.c')}
