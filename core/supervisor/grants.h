/* Options that `hutch allow` gives to a running sandbox. */
#pragma once

#include "supervisor/events.h"
#include "supervisor/keeper.h"

/* A failure leaves the run as it was. */
int grant_option(struct keeper *keeper, struct events *events, const char *option,
                 const char *value);
