/* The sandbox, as the supervisor holds it. */
#pragma once

#include <sched.h>

#include "jail/orders.h"

struct jail {
    pid_t init; /* 0 if there is none; a negative errno if it could not be made */
    int control, sockets;
    int user_namespace, mount_namespace, root, parents;
    bool moved;      /* to the other cores, until it has its orders */
    cpu_set_t cores; /* the caller's */
};

#define NO_JAIL ((struct jail){0, -1, -1, -1, -1, -1, -1})

/* Makes init, which wipes `arguments` and makes its namespaces. It has a copy of all else that is
 * in memory, so this comes before hutch reads anything. */
struct jail jail_start(char **arguments);
/* Reports why there is no init. */
int jail_check(const struct jail *jail);
/* Lets init, if there is one, begin on the root. With `other_ids`, a plugin will map the ids. */
void jail_draft(const struct jail *jail, const struct plan *unfinished, bool other_ids);
/* Has init raise the walls. It goes on to send the messages of jail/message.h. */
int jail_order(const struct jail *jail, const struct plan *plan,
               const struct inheritance *inheritance);
/* A non-blocking stream socket of the sandbox's network. A failure sets errno too. */
int jail_socket(const struct jail *jail, int family);
/* Starts a helper inside, and returns its channel. */
int jail_start_helper(const struct jail *jail, const char *const *argv);
/* Ends everything inside, and waits for that. The root stays readable. */
void jail_end(struct jail *jail);
/* Lets go of the root. */
void jail_release(struct jail *jail);
