/* The log's folder: its lock, keys, head and numbered files. */
#pragma once

#include "helpers/text.h"
#include "record.h"

#define auto_store __attribute__((cleanup(store_close)))

enum { LOG_FILE_MAX = 512 * 1024 * 1024, LOG_FILES_MAX = 500 };

/* Starts as {.folder = FOLDER, .lock = -1}. */
struct store {
    const char *folder;
    int lock;
    struct arena arena;
    struct keys keys;
    struct head head;
    const char *error;
};

/* These return 0 or -1, and then `error` is set. */

/* `how` is LOCK_SH or LOCK_EX. */
int store_lock(struct store *store, int how);
/* Fills all of `keys`. Where there is no log yet, it begins one. */
int store_load_secret(struct store *store);
int store_load_public(struct store *store);
int store_load_head(struct store *store);
int store_save_head(struct store *store);
/* The numbers of the files, oldest first. */
int store_list(struct store *store, uint64_t **numbers, size_t *count);

const char *store_file(struct store *store, uint64_t number);
/* Sets `error` to the text and, unless `code` is 0, what it means. Returns -1. */
__attribute__((format(printf, 3, 4))) int store_fail(struct store *store, int code,
                                                     const char *format, ...);
/* Unlocks, and wipes the secret key. */
void store_close(struct store *store);
