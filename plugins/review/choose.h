/* Which of the selected changes can be applied. */
#pragma once

#include "changes.h"

extern const char choose_host_changed[], choose_with_checkout[];

/* Also selects what belongs to the selected changes. */
void choose_spread(const struct changes *changes);
/* Gives each selected change the obstacle that it has by itself. */
void choose_obstacles(const struct changes *changes);
/* Passes each obstacle on to what cannot go without that change. */
void choose_propagate(const struct changes *changes);
