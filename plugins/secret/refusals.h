/* Turns the service's notices into events, and sums the refusals up. */
#pragma once

#include "helpers/sdk.h"
#include "notice.h"
#include "rules.h"

enum { REFUSALS_SHOWN = 10 };

/* The caller sets the first member, and zeroes the rest. */
struct refusals {
    const char *const *unreported; /* domains that nothing needs */
    struct {
        const char *place, *advice;
        size_t times;
    } shown[REFUSALS_SHOWN];
    size_t count, others;
};

void refusals_hear_use(hutch *h, const struct notice *notice, const char *name);
void refusals_hear(hutch *h, struct refusals *refusals, const struct notice *notice);
void refusals_report(hutch *h, const struct refusals *refusals);
