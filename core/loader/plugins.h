/* Which plugins are active, and the calling of their hooks. */
#pragma once

#include "launch.h"

#define EACH_PLUGIN(plugin_, launch)                                                               \
    for (struct plugin **at_ = (launch)->catalog.all, *plugin_; at_ && (plugin_ = *at_); at_++)

/* Opens its shared object, if the organisation permits that. */
int plugin_load(struct plugin *plugin);
/* Turns a hook's result into 0 or FAILED, and makes sure that a failure was reported. */
int plugin_returned(struct plugin *plugin, const char *hook, int32_t result);
/* Fills a foreign file's `root`. */
int plugin_translate(struct plugin *plugin, struct document *document);
/* NAME/ in one of hutch's folders. */
const char *plugin_folder(const struct plugin *plugin, const char *parent);

/* Refuses a denied plugin that was asked for, and withdraws the defaults of those left out. */
int plugins_settle(struct launch *launch);
int plugins_plan(struct launch *launch);
int plugins_prepare(struct launch *launch);
int plugins_finish(struct launch *launch);
