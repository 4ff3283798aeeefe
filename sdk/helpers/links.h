/* Following symbolic links one by one, so that each can be judged or repeated. */
#pragma once

#include "helpers/text.h"

/* What the link at a path holds, or NULL if there is none. */
typedef const char *link_reader(struct arena *arena, const char *path, const void *context);

/* Resolves an absolute path as far as it exists; its last name only if `last`. Adds the links on
 * the way to `links`, unless that is NULL. */
char *links_follow(struct arena *arena, const char *path, bool last, link_reader *read,
                   const void *context, struct strings *links);

/* The same on the host. */
char *host_resolve(struct arena *arena, const char *path, struct strings *links);
char *host_link_text(struct arena *arena, const char *path);

/* As host_resolve, from the real folder `base`, and NULL for a loop. Whoever can replace one of the
 * links decides where the path ends. */
char *link_chain(struct arena *arena, const char *base, const char *path, struct strings *links);
