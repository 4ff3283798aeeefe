/* The table that plugins call. hutch/plugin.h documents each entry. */
#pragma once

#include <hutch/plugin.h>

#include "launch.h"

extern const struct hutch_host host_table;

static inline struct plugin *plugin_of(hutch *h)
{
    return (struct plugin *)h;
}

static inline struct launch *launch_of(hutch *h)
{
    return plugin_of(h)->launch;
}

/* Whether the call is made in one of these phases, with valid arguments. If not, that is reported
 * as the plugin's failure. */
bool host_admits(hutch *h, const char *call, unsigned phases, bool valid);
/* Takes a result of the plan, and makes a reported failure before the start stop the launch. */
int32_t host_binding(hutch *h, int result);

/* In host_plan.c. */
int32_t host_imply(hutch *h, const char *option, const char *value, uint32_t flags);
int32_t host_bind(hutch *h, const char *source, const char *target, uint32_t flags);
int32_t host_file(hutch *h, const char *target, const void *bytes, uint64_t size, uint32_t flags);
int32_t host_link(hutch *h, const char *target, const char *points_to);
int32_t host_tmpfs(hutch *h, const char *target);
int32_t host_overlay(hutch *h, const char *folder, const char *store);
int32_t host_expose(hutch *h, const char *program, uint32_t flags);
int32_t host_guard(hutch *h, const char *path, uint32_t kind);
int32_t host_setenv(hutch *h, const char *name, const char *value, uint32_t flags);
int32_t host_syscalls(hutch *h, const char *group);
int32_t host_allow_host(hutch *h, const char *rule, uint32_t flags);
int32_t host_intercept(hutch *h, const char *host);
int32_t host_forward(hutch *h, uint16_t host_port, uint16_t inside_port);
int32_t host_publish(hutch *h, uint16_t inside_port, uint16_t host_port, uint32_t seconds);
int32_t host_listen(hutch *h, const char *target);
