/* The dangerous keys of a private copy: kept from the host, as a held row of `hutch review`. */
#pragma once

#include "record.h"

struct dropped {
    const struct store *store;
    const struct json *rules;
    const struct document *host;
    bool is_strict;
};

/* Whether a host file has a row on which the user has not decided. */
bool dropped_is_pending(const struct store *store, const char *path);
/* Brings the row, and the record's `held` and `named`, up to date with the copy's changes. Returns
 * true if it took some out of `own`: those that the user discarded, or under a strict guard all. */
bool dropped_settle(const struct dropped *file, struct changes *own, struct record *record);
