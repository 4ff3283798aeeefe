plugin = {'sources': files('credentials.c', 'git.c', 'masks.c', 'settings.c', 'signing.c',
                           'worktree.c')}
