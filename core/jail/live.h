/* Mounts made while the command runs. */
#pragma once

#include "jail/jail.h"

/* Mounts a cover that has been added to the plan. */
int live_cover(const struct jail *jail, const struct plan *plan, struct cover **covers,
               size_t count);

/* Starts a visitor for a bind that has been added to the plan. It searches, and mounts the bind
 * with its covers out of sight. Returns its channel; of the caller's descriptors it keeps `kept`.
 */
int live_bind_start(const struct jail *jail, struct plan *plan, const struct mount *mount, int kept,
                    pid_t *visitor);
/* Takes one message: -EINPROGRESS for a mask that it found, which is added to the plan, or 0 once
 * it is ready. */
int live_bind_hear(struct plan *plan, int channel);
/* Has it show the bind, and waits for that. After FAILED nothing has changed inside; after another
 * failure, the bind may show with a part of its walls missing. */
int live_bind_show(int channel);
