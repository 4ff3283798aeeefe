/* Turns the service's notices into events, and sums the refusals up. */
#pragma once

#include "helpers/sdk.h"
#include "notice.h"
#include "sites.h"

enum { REFUSALS_SHOWN = 10 };

/* Starts as {0}. */
struct refusals {
    struct {
        const char *place, *advice;
        size_t times;
    } shown[REFUSALS_SHOWN];
    size_t count, others;
};

/* The notice is untrusted. Returns false if it makes no sense. */
bool refusals_hear(hutch *h, struct refusals *refusals, const struct sites *sites,
                   struct notice *notice);
void refusals_report(hutch *h, const struct refusals *refusals);
