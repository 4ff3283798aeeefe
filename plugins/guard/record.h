/* The second stage: how a root was when the first of the runs in it began. A record lies on the
 * disk, and each run that shares it has a read lock on it. One with no lock is that of a killed
 * run. */
#pragma once

#include "find.h"
#include "items.h"

struct entry {
    const char *path;
    struct version version;
};

struct recorded_repository {
    struct git_repository git;
    const char *refs; /* their snapshot, or NULL */
};

struct record {
    const char *root;
    uint64_t since;
    bool nested; /* one of its runs could get past a cover */
    bool joined; /* another run began it */
    bool last;   /* no other run shares it, as of records_refresh */

    struct place **places;
    size_t place_count;
    struct entry **entries;
    size_t entry_count;
    struct recorded_repository *repositories;
    size_t repository_count;
    struct strings tops, sites; /* where all the patterns, or one name's, were tried */
    struct map place_by_path, entry_by_path, noted;

    const char *file;
    int fd;      /* or -1, if it is in memory alone */
    size_t size; /* of the file, as far as it has been read */
    struct buffer unsaved;
};

struct records {
    struct record *items;
    size_t count;
    int folder; /* its lock is the turn to open, join or close any record; or -1 */
};

void records_lock(const struct scope *scope, struct records *records);
void records_unlock(const struct records *records);

/* These five need the lock. */

/* Joins the open records that overlap the roots. Those of killed runs go to `killed`, and the
 * caller removes their files. */
void records_join(struct scope *scope, struct records *records, struct records *killed);
/* Begins one for each other root. */
void records_begin(struct scope *scope, struct records *records);
/* Writes what was added. */
void records_save(const struct scope *scope, struct records *records);
/* Reads what other runs have added, and leaves the records that they still share. Tells whether
 * there was news. */
bool records_refresh(const struct scope *scope, struct records *records);
void records_close(struct records *records);

void record_add(const struct scope *scope, struct record *record, struct item item);
/* The innermost that holds a path, or NULL. */
struct record *record_for(const struct records *records, const char *path);
/* Whether the open record of another run has nothing at a path or below. It takes no lock. */
bool is_new_to_others(const struct scope *scope, const char *path);
