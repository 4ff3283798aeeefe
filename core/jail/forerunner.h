/* A network namespace takes the kernel as long to make as hutch takes to plan. So a short-lived
 * process makes one meanwhile, with the user namespace that must own it. */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <sys/types.h>

struct forerunner {
    pid_t pid;
    int user, network;
    alignas(16) char stack[16 * 1024];
};

void forerunner_start(struct forerunner *forerunner);
/* Waits for it, unless it is NULL. If it has both namespaces, their descriptors are the caller's.
 */
bool forerunner_finish(struct forerunner *forerunner);
