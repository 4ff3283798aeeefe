plugin = {'sources': files('tailscale.c')}
