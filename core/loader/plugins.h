/* Which plugins are active, and the calling of their hooks. */
#pragma once

#include <pthread.h>

#include "base/loop.h"
#include "loader/catalog.h"
#include "plan/plan.h"

enum phase {
    PHASE_TRANSLATE = 1 << 0,
    PHASE_PLAN = 1 << 1,
    PHASE_PREPARE = 1 << 2,
    PHASE_RUN = 1 << 3,
    PHASE_FINISH = 1 << 4,
    PHASE_COMMAND = 1 << 5,
};

/* The plugins, and what their calls reach. */
struct loader {
    struct catalog catalog;
    struct settings *settings;
    struct plan *plan;
    const struct hutch_host *calls;
    struct loop *loop;             /* NULL unless this is a launch */
    struct supervisor *supervisor; /* from `prepare` on */

    struct plugin *mapper; /* the one that maps the sandbox's ids, or NULL */
    enum phase phase;
    bool failed;          /* a plugin or a wall failed, and that was reported */
    struct table secrets; /* offered by plugins */

    /* Work on threads reads the plan under this lock, which is recursive. */
    pthread_mutex_t lock;
    struct arena shared; /* for what such calls return */
};

#define EACH_PLUGIN(plugin_, loader)                                                               \
    for (struct plugin **at_ = (loader)->catalog.all, *plugin_; at_ && (plugin_ = *at_); at_++)

/* Opens its shared object, if the organisation permits that. */
int plugin_load(struct plugin *plugin);
/* Turns a hook's result into 0 or FAILED, and makes sure that a failure was reported. */
int plugin_returned(struct plugin *plugin, const char *hook, int32_t result);
/* Fills a foreign file's `root`. */
int plugin_translate(struct plugin *plugin, struct document *document);

/* Why it is active. */
struct cause plugin_cause(const struct plugin *plugin);

/* Withdraws the defaults of those that are left out. */
int plugins_settle(struct loader *loader);
/* Sets what the active ones' manifests grant, before the first stage reads the settings. */
int plugins_grant(struct loader *loader);
int plugins_plan(struct loader *loader);
int plugins_planned(struct loader *loader);
/* Tells those that keep records what the organisation's policy has refused. */
void plugins_tell_refusal(struct loader *loader, const char *reason);
int plugins_prepare(struct loader *loader);
int plugins_finish(struct loader *loader);
/* Whether a report of this level, HUTCH_DETAIL to HUTCH_FAILURE, is shown. */
bool loader_shows(const struct loader *loader, uint32_t level);
