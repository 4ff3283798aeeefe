/* Appends to the log, beside any number of other runs. */
#pragma once

#include "store.h"

struct log_settings {
    const char *run;
    const char *author; /* the members that name the user and the machine */
    uint64_t file_size, files;
};

/* Adds a record for each text from fold.h, and leaves their lines in `lines`. They are on the disk
 * when it returns 0. Otherwise the store's `error` is set, and none of them is in the log. */
int log_append(struct store *store, const struct log_settings *settings, const char *const *due,
               struct buffer *lines);
