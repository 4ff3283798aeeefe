/* The kernel is slow to make namespaces. So a short-lived process makes them while hutch plans, and
 * then starts init in them. */
#pragma once

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/types.h>

/* All but the user namespace, which owns them. */
enum {
    OWNED_NAMESPACES =
        CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP
};

/* Zeroed, it is one that was never started. */
struct forerunner {
    pid_t pid, parent, child;
    atomic_int ordered;
    int host_mounts; /* polled, it tells whether they have changed since they were copied */
    int (*body)(void *);
    void *argument, *child_stack;
    cpu_set_t cores;
    alignas(16) char stack[4096];
};

void forerunner_start(struct forerunner *forerunner);
/* Runs `body` in a forked child of the caller, in a new user namespace and OWNED_NAMESPACES.
 * Returns its id, or 0 if there is none. `argument` must outlive the call. */
pid_t forerunner_clone(struct forerunner *forerunner, int (*body)(void *), void *argument);
void forerunner_end(struct forerunner *forerunner);
