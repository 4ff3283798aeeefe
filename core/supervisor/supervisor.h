/* The process that stays outside: one loop for the gateway, the terminal, signals and plugins. */
#pragma once

#include "launch.h"
#include "net/gateway.h"
#include "supervisor/refusals.h"
#include "supervisor/watch.h"
#include "tty/streams.h"

struct supervisor {
    struct launch *launch;
    struct loop loop;
    struct jail jail;
    struct streams streams;
    struct gateway gateway;
    struct refusals refusals;
    struct watch watch;

    struct watcher init, signals, control;
    struct timer timeout;
    const char *cgroup; /* made for this run, or NULL */
    int status;         /* the command's; -1 while it runs */
    bool started, timed_out, stopping;

    int status_fd; /* or -1 */
    struct plugin_watcher *plugin_watchers;
    struct strings queued_events;
    struct arena event_arena;
};

/* Runs the plan, and returns hutch's exit status. */
int supervise(struct launch *launch);

/* ---- job.c: signals and job control ---- */

/* Blocks the signals that the loop will serve, and notes what the command is to inherit. */
int job_open(struct supervisor *supervisor, struct inheritance *inheritance);
void job_command_stopped(struct supervisor *supervisor, int signal);
void job_start_timeout(struct supervisor *supervisor);

/* ---- events.c ---- */

int events_open(struct supervisor *supervisor);
/* Whether anyone would hear one. */
bool events_wanted(const struct supervisor *supervisor);
/* The format gives the JSON members that follow "event". */
PRINTF(3)
void events_emit(struct supervisor *supervisor, const char *type, const char *format, ...);
int events_watch_fd(struct supervisor *supervisor, struct plugin *plugin, int fd, hutch_ready ready,
                    void *data);
/* Takes a planned socket's listener. */
int events_serve_socket(struct supervisor *supervisor, const struct mount *mount, int listener);
void events_appeared(struct plugin *plugin, const char *path);

/* ---- network.c ---- */

/* Takes init's two sockets, which are -1 on the host's network. */
int network_open(struct supervisor *supervisor, int netlink, int dns);
/* Opens the planned addresses and ports, once init can make sockets. */
int network_start(struct supervisor *supervisor);
/* Allows a host while running, or returns why not. */
const char *network_grant(struct supervisor *supervisor, const char *text, uint32_t flags,
                          const char *by);
/* These two return a negative errno, unreported. */
int network_verdict(struct supervisor *supervisor, const char *host, bool allow, const char *by);
int network_open_port(struct supervisor *supervisor, const struct port *port);

/* ---- cgroup.c ---- */

/* Applies --memory and --cpus to init. */
int cgroup_enter(struct supervisor *supervisor);
void cgroup_remove(struct supervisor *supervisor);
