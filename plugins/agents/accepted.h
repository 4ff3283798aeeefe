/* While a sandbox can write the host's own settings, what they come to ask for may be its doing. So
 * such a run records what they asked for before it, and later runs open no more than that. */
#pragma once

#include "needs.h"

struct accepted {
    const struct setup *setup;
    const char *folder;       /* the record's; runs that can write the settings keep it locked */
    const char *const *known; /* NULL without a record */
    int lock;
};

/* [plan] Takes from `needs` those that the user has not accepted, and names them. */
void accepted_filter(struct accepted *accepted, const struct setup *setup, struct needs *needs);
/* For a run that can write the settings, with the needs of every project. */
int32_t accepted_prepare(struct accepted *accepted, const struct needs *needs);
/* With the needs as they are now. */
void accepted_finish(struct accepted *accepted, const struct needs *needs);
/* The user accepts what all agents' settings now ask for. Returns an exit status. */
int32_t accepted_command(hutch *h);
