/* Which certificate authorities are trusted: inside, and for the real servers. */
#pragma once

#include "helpers/sdk.h"

/* Starts as {0}. */
struct trust {
    struct strings java_stores;
    struct buffer bundle; /* what servers are checked against, and then the rest */
    size_t for_servers;   /* the size of that first part */
};

/* [planned] Plans the bundles inside, and the variables that name them. */
void trust_plan(hutch *h, struct trust *trust);
/* [prepare] Reads the host's own authorities, while the run's is being made. */
void trust_collect(hutch *h, struct trust *trust);
/* [prepare] Fills the bundles with those and the run's. */
void trust_give(hutch *h, struct trust *trust, const char *authority);
const char *trust_for_servers(struct arena *arena, const struct trust *trust);
