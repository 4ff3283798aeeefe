plugin = {'sources': files('find.c', 'rescue.c', 'survey.c', '../common/held.c', '../common/tree.c')}
