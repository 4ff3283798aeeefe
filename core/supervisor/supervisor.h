/* The process that stays outside: one loop for the gateway, the terminal, signals and plugins. */
#pragma once

#include "supervisor/requests.h"
#include "tty/streams.h"

struct supervisor {
    struct loader *loader;
    struct jail *jail;
    struct events events;
    struct network network;
    struct streams streams;
    struct keeper keeper;
    struct job job;
    struct requests requests;

    struct watcher init;
    struct messages messages;
    int stopped_by;     /* the command's signal, until hutch has followed; or 0 */
    const char *cgroup; /* made for this run, or NULL */
};

/* Runs the loader's plan in the jail, and returns hutch's exit status. */
int supervise(struct loader *loader, struct jail *jail);
