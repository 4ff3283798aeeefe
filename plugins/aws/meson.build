plugin = {'sources': files('aws.c', 'profile.c')}
