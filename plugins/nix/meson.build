plugin = {'sources': files('nix.c')}
