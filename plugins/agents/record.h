/* What a settings file and its private copy were when they were last merged. */
#pragma once

#include "store.h"

struct record {
    uint64_t host, private; /* the files' stamps */
    uint64_t view;          /* the hash of how the host's was shown */
    uint64_t held;          /* the hash of the changes in its held row, or 0 */
    struct json *base;      /* the host's, as shown; NULL if there is no record */
    struct changes own;     /* what the copy had beyond that */
    struct strings named;   /* the dangerous keys among them */
};

/* One that is absent or damaged reads as zeros. */
struct record record_read(const struct store *store, const char *file);
int record_write(const struct store *store, const char *file, const struct record *record);
