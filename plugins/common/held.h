/* What a plugin kept from the host, for the user to decide on in `hutch review`. docs/review.md
 * gives the format. It needs common/tree.c. Only held_open calls the host, so the rest may run on a
 * thread that has an arena of its own. Calls return 0 or a negative errno. */
#pragma once

#include <sys/types.h>

#include "helpers/sdk.h"

enum held_kind {
    /* A version of the host's file or link that was taken away. Apply puts it back. */
    HELD_WITHHELD,
    /* A private file, link or folder that lives on in its owner's state. It is listed while it
     * differs from the host's. Apply copies it over; discard removes it. */
    HELD_PRIVATE,
    /* A JSON object of keys. Apply merges it into the host's file: objects key by key. */
    HELD_JSON_KEYS,
    /* Settings in git's format. Apply replaces those keys in the host's file. */
    HELD_GIT_KEYS,
    /* A file or folder that the host never had. Apply overwrites nothing. */
    HELD_RESCUED,
};

enum held_verdict { HELD_PENDING, HELD_ACCEPTED, HELD_DISCARDED };

/* One project's rows. */
struct held {
    struct arena *arena;
    const char *root;    /* holds every project's */
    const char *project; /* where `hutch review` finds them */
    const char *owner;   /* the plugin's name; NULL stands for all when reading */
};

struct held_row {
    /* The writer sets these. */
    enum held_kind kind;
    const char *path;   /* the host's, absolute; no link in it is followed by apply */
    const char *reason; /* a few words for the list, or NULL */
    /* WITHHELD: the text of the file or link that the host is left with, or NULL for none. If the
     * host has anything else by then, apply needs --force. Reading leaves it out. */
    const char *base;
    size_t base_size;
    const char *const *guarded; /* host paths in it that the host may run; apply names them */
    uint64_t limit;             /* held_save gives -EFBIG past so many bytes; 0 for no limit */

    /* These are filled in. */
    const char *owner, *project;
    const char *folder;  /* the row's own */
    const char *content; /* where the version lies; nothing is there if it is a deletion */
    int64_t time;        /* seconds since 1970 */
    enum held_verdict verdict;
};

struct held_rows {
    struct held_row *items; /* oldest first */
    size_t count;
};

/* Makes no system call. */
struct held held_open(hutch *h, const char *owner);

/* A row is on the disk when one of these three returns 0, and not there at all otherwise. It takes
 * the place of a pending row of the same owner, kind and path, except that WITHHELD and RESCUED
 * versions that differ are all kept. */

/* Copies a file, link or folder, following no link. A name that is absent is saved as a deletion; a
 * FIFO, socket or device gives -EINVAL, or within a folder is left out. */
int held_save(const struct held *held, struct held_row *row, int folder, const char *name);
int held_save_bytes(const struct held *held, struct held_row *row, const void *bytes, size_t size,
                    mode_t mode);
/* For PRIVATE: copies nothing. No link in the path `copy` is followed later. */
int held_refer(const struct held *held, struct held_row *row, const char *copy);

/* The owner's rows, whatever their verdict; one failed system call if the project has none. A row
 * that is damaged or from a newer hutch is left out, and left alone.
 *
 * ACCEPTED rows of WITHHELD stay, for held_accepted. Rows of keys stay with their content after
 * either verdict, and PRIVATE ones too, until the owner has acted on them and removes them or saves
 * that path again. Other rows go with the verdict. */
int held_list(const struct held *held, struct held_rows *rows);
int held_remove(const struct held *held, const struct held_row *row);
/* Removes the owner's pending PRIVATE row or rows of keys for a path, if there are any. */
int held_forget(const struct held *held, const char *path);

/* Whether the user accepted this text of a file or link, of the last 16 for that path. */
bool held_accepted(const struct held *held, const char *path, const void *bytes, size_t size);
/* Records that they did, as at the guard's question. */
int held_accept(const struct held *held, const char *path, const void *bytes, size_t size);

/* For `hutch review`. */

/* The rows of every project. */
int held_list_all(const struct held *held, struct held_rows *rows);
/* Whether the host's file has the text that was given as `base`. */
bool held_has_base(const struct held_row *row);
/* Records a verdict. */
int held_decide(const struct held *held, struct held_row *row, enum held_verdict verdict);
const char *held_kind_name(enum held_kind kind);
