/* What plugins and --status-fd hear while the sandbox runs. */
#pragma once

#include "base/outlet.h"
#include "loader/plugins.h"

struct events {
    struct loader *loader;
    struct outlet status; /* its descriptor is -1 without --status-fd */
    struct callback *callbacks;
    struct strings queued;
    struct arena arena;
};

/* `loader` is the caller's to set. */
int events_open(struct events *events);
/* Whether anyone would hear one. */
bool events_wanted(const struct events *events);
/* The format gives the JSON members that follow "event". */
PRINTF(3) void events_emit(struct events *events, const char *type, const char *format, ...);
int events_watch_fd(struct events *events, struct plugin *plugin, int fd, hutch_ready ready,
                    void *data);
void events_after(struct events *events, struct plugin *plugin, uint32_t milliseconds,
                  hutch_task task, void *data);
/* Takes a planned socket's listener. */
int events_serve_socket(struct events *events, const struct mount *mount, int listener);
