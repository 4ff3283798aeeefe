/* Carries out a repository's updates on the host, through git. */
#pragma once

#include "update.h"

/* Also writes the indexes, and marks what is done. A failure becomes the
 * obstacle of each ref and checkout that is left. */
void publish(struct updates *updates);
/* Moves the refs and HEADs of a view. Returns false if git fails. */
bool publish_in_view(struct git *view, const struct updates *updates);
