plugin = {'sources': files('systemd-user.c')}
