/* The private folders that stand where an agent looks for its state. */
#pragma once

#include "store.h"

struct folder {
    const char *host; /* as the agent spells it; inside too */
    const char *private;
};

struct folders {
    const struct store *store;
    struct folder *items;
    size_t count;
    const char *const *generated; /* what the agent makes by itself, which nobody would miss */
    struct strings obstacles;     /* what the sandbox put where a mount belongs */
};

/* [plan] `name` is the preset's own spelling. */
void folders_add(struct folders *folders, const char *host, const char *name);
/* The private side of a path, or NULL if it is in none of the folders. */
const char *folders_private(const struct folders *folders, const char *path);
/* The other way round. */
const char *folders_host(const struct folders *folders, const char *private);
/* Whether a path is at or below one of a preset's, whose last names may be patterns. */
bool folders_match(const char *const *patterns, const char *path);
/* [plan] Whether a mount at this path would land there, and not where a link of the sandbox's
 * leads. If not, it says so, and folders_prepare moves the link. */
bool folders_have_room(struct folders *folders, const char *path, bool for_folder);
int32_t folders_prepare(const struct folders *folders);
