/* The kernel is slow to make a network namespace. So a short-lived process makes one while hutch
 * plans, along with the user namespace that must own it, and then starts init in them. */
#pragma once

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/types.h>

enum { EARLY_NAMESPACES = CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP };

/* Zeroed, it is one that was never started. */
struct forerunner {
    pid_t pid, parent, child;
    atomic_int ordered;
    int (*body)(void *), flags;
    void *argument, *child_stack;
    cpu_set_t cores;
    alignas(16) char stack[4096];
};

void forerunner_start(struct forerunner *forerunner);
/* Runs `body` in a forked child of the caller, in a new user namespace, EARLY_NAMESPACES and those
 * of `flags`. Returns its id, or 0 if there is none. `argument` must outlive the call. */
pid_t forerunner_clone(struct forerunner *forerunner, int (*body)(void *), void *argument,
                       int flags);
void forerunner_end(struct forerunner *forerunner);
