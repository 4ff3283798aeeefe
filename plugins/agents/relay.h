/* Carries a login across as soon as either side changes it, since its refresh token may be good for
 * one use. Each run watches the host's file, so the change reaches every sandbox. */
#pragma once

#include "merge.h"

struct relay {
    const struct store *store;
    struct merged *logins; /* its own, as they are used on a thread */
    size_t count;
    int inotify;
    bool busy, again;
};

/* [prepare] */
void relay_add(struct relay *relay, const struct merged *login);
void relay_start(struct relay *relay);
