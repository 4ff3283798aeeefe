/* The rows that other plugins hold, as changes that `hutch review` can show and apply. */
#pragma once

#include "common/held.h"
#include "scan.h"

struct row {
    struct held_row held;
    bool selected;
    const char *named;    /* the path of it, or in it, that was typed; or NULL */
    bool in_named_folder; /* one that is not the project or above it */
    bool older;           /* a later row has another version of this path */
    struct scan *scan;    /* once it is opened */
    const char *obstacle;
};

struct rows {
    struct held held;
    struct row *items;
    size_t count;
};

/* The pending rows of a project, or with NULL of all. */
struct rows rows_load(hutch *h, const char *project);
/* As changes_select. */
bool rows_select(const struct rows *rows, const char *path);
/* The modes of the host's file and of the row's; 0 where there is none. */
void row_modes(const struct row *row, mode_t *old, mode_t *new);
/* Whether the host has something there that only --force, or nothing, would replace. */
bool row_conflicts(const struct row *row);
/* Gives the row a scan of a store in the scratch folder, all selected; or else an obstacle. */
void row_open(struct tools *tools, struct row *row, bool force);
/* Records a withheld version as accepted before it is applied, or a guard that is at work would
 * take it away again. The row itself stays pending. */
void row_announce(const struct rows *rows, const struct row *row, bool force);
/* Returns 0 or a negative errno. */
int row_discard(hutch *h, const struct rows *rows, struct row *row);
