/* The supervisor's end of the channel to the service. */
#pragma once

#include "helpers/sdk.h"
#include "notice.h"

struct link {
    int channel; /* -1 while no service runs */
};

/* Starts the service with its settings. `ready` is called when a notice waits or it has ended. */
int link_start(hutch *h, struct link *link, const char *settings, hutch_ready ready, void *data);
void link_stop(hutch *h, struct link *link);
/* `fds` is NULL, or two. */
void link_order(struct link *link, struct order order, const char *text, const int *fds);
/* Returns 0, -EAGAIN if none waits, or another error if the service is of no more use. The texts
 * in the notice are untrusted, but each has an end. */
int link_receive(const struct link *link, struct arena *arena, struct notice *notice,
                 const char **text);
