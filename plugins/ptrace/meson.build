plugin = {'sources': files('ptrace.c')}
