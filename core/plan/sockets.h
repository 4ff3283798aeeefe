/* The Unix sockets of the host's network namespace. */
#pragma once

#include "helpers/text.h"

/* The absolute paths that they were bound to, some more than once. Gives -errno. */
int sockets_list(struct arena *arena, struct strings *paths);
