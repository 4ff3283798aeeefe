/* A settings or login file with a private copy that lasts. Merging takes the host's changes in and
 * the harmless ones out. Nothing here fails a run: what cannot be merged is saved and reported. */
#pragma once

#include "record.h"
#include "view.h"

struct merged {
    const char *host;    /* as the agent spells it; inside too */
    const char *private; /* the copy */
    struct view view;
    bool is_login;
    bool is_strict; /* dangerous keys do not last inside either */
    struct record record;
};

enum moment { AT_LAUNCH, DURING_RUN, AT_EXIT };

/* [plan] The host's settings, or NULL. It reads the record, and the file only if that changed. */
struct json *merge_host_settings(const struct store *store, struct merged *file);
/* Two system calls, if neither side has changed since `record` was read. It may wait for a lock. */
void merge(const struct store *store, struct merged *file, enum moment moment);
