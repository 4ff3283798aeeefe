/* The core's own entries, in the order that they are added. Plugins come after the masks. */
#pragma once

#include "plan/plan.h"

int plan_system(struct plan *plan, const struct settings *settings);
int plan_maps(struct plan *plan, const struct settings *settings);
/* The source in PATH[:DEST]. `target` is set if there is a DEST. */
const char *plan_split_map(struct plan *plan, const char *text, const char **target);
int plan_command(struct plan *plan);
int plan_masks(struct plan *plan, const struct settings *settings);

/* Extends the enforced masks to a mount, if a user mapped it. It only adds patterns. */
void plan_mask_map(struct plan *plan, const struct settings *settings, const struct mount *mount);
int plan_network(struct plan *plan, const struct settings *settings);
/* The files in /etc that name hosts and users. */
void plan_names(struct plan *plan);
/* Covers the host's sockets in system folders, and makes the project's parent writable. */
int plan_surroundings(struct plan *plan);
int plan_environment(struct plan *plan, const struct settings *settings);
int plan_limits(struct plan *plan, const struct settings *settings);
/* Keeps a host path, and each link that leads to it, from being changed inside. */
void plan_protect(struct plan *plan, const char *path);
int plan_hide_own_things(struct plan *plan);
/* Gives every mount a place, and sorts them. */
int plan_finish(struct plan *plan);

/* Replaces the read-only view of a host folder by one of each name in it, so that more can go
 * beside them. */
int plan_unfold(struct plan *plan, const char *target, const char *source, uint32_t flags);
