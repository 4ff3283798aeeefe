/* The table of toolchains: the shipped one, under the user's. */
#pragma once

#include "helpers/sdk.h"

struct toolchain {
    const struct json *entry;
    struct strings roots; /* where it may be installed */
    const char *root;     /* where it was found, if it was */
    bool installed;
    bool on_path; /* PATH leads into the root */
    bool off;     /* by its option */
};

struct table {
    const struct json *hosts, *prefix;
    struct toolchain *toolchains;
    size_t count;
};

/* What $ROOT and $REGISTRY stand for. Either may be NULL. */
struct names {
    const char *root, *registry;
};

int32_t table_load(hutch *h, struct table *table);
/* An entry's string or strings. */
const char *const *table_list(hutch *h, const struct json *entry, const char *key);
/* Fills in a leading "~" and each $NAME. NULL if one of them is not set. */
const char *table_expand(hutch *h, const char *text, struct names names);
/* An entry's paths, filled in and clean, without those that are not set or not absolute. */
struct strings table_paths(hutch *h, const struct json *entry, const char *key);
