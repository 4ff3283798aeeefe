/* The hosts that --secret and --allow-http open, each in the name of whoever gave the option. */
#pragma once

#include "helpers/sdk.h"
#include "sites.h"

struct origins {
    struct origin *items;
    size_t count;
};

/* Reads both options into `sites` and the service's `settings`, and intercepts their hosts. */
int32_t grants_plan(hutch *h, struct sites *sites, struct json *settings, struct origins *origins);
