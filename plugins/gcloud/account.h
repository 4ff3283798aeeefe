/* gcloud keeps every account's credentials in the same SQLite files. */
#pragma once

#include "helpers/arena.h"

struct database {
    const char *bytes; /* NULL if the account is not in it */
    size_t size;
};

/* Makes a database that has one table of `path`, with one account's rows and no trace of the
 * others. Returns NULL or the problem. */
const char *account_extract(struct arena *arena, const char *path, const char *table,
                            const char *account, struct database *copy);
/* One account's login in credentials.db, as JSON; or NULL. */
const char *account_login(struct arena *arena, const char *path, const char *account);
/* A credentials.db that has this login alone. */
struct database account_database(struct arena *arena, const char *account, const char *login);
