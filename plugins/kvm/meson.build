plugin = {'sources': files('kvm.c')}
