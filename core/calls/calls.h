/* What the files of the plugins' table share. hutch/plugin.h documents each call. */
#pragma once

#include "loader/plugins.h"

static inline struct plugin *plugin_of(hutch *h)
{
    return (struct plugin *)h;
}

static inline struct loader *loader_of(hutch *h)
{
    return plugin_of(h)->loader;
}

static inline struct plan *plan_of(hutch *h)
{
    return loader_of(h)->plan;
}

/* Whether the call is made in one of these phases, with valid arguments. If not, that is reported
 * as the plugin's failure. */
static inline bool call_is_admitted(hutch *h, const char *call, unsigned phases, bool valid)
{
    if (valid && loader_of(h)->phase & phases)
        return true;
    say("the plugin \"%s\" called %s %s", plugin_of(h)->name, call,
        valid ? "in the wrong phase" : "with a wrong argument");
    loader_of(h)->failed = true;
    return false;
}

/* Each puts its file's calls into the table. */
void calls_add_asking(struct hutch_host *table);
void calls_add_planning(struct hutch_host *table);
void calls_add_running(struct hutch_host *table);
void calls_add_working(struct hutch_host *table);

static inline void calls_fill(struct hutch_host *table)
{
    *table = (struct hutch_host){.size = sizeof *table};
    calls_add_asking(table);
    calls_add_planning(table);
    calls_add_running(table);
    calls_add_working(table);
}
