/* How a settings file of the host's looks inside, before the sandbox's own changes. */
#pragma once

#include "store.h"

/* One more item for a list, or one more paragraph for a text. */
struct addition {
    const char *key, *text;
    bool is_item;
};

struct view {
    const struct json *rules;
    const char *repository;          /* a folder whose settings count as the project's */
    const struct json *under, *over; /* the organisation's defaults, and its orders */
    struct addition *additions;
    size_t addition_count;
};

/* The changes that turn the host's tree into the view. */
struct changes view_changes(const struct store *store, const struct view *view,
                            const struct json *host);
/* Whether the view leaves out some of what a host's file may have. */
bool view_hides(const struct store *store, const struct view *view);
/* Whether it has more than the host's file, even where there is none. */
bool view_adds(const struct view *view);
/* A number that changes when the same host's file would look different. */
uint64_t view_hash(const struct view *view);
