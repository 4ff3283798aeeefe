/* One profile of the AWS tools' shared config and credentials files. */
#pragma once

#include "helpers/login.h"

struct profile {
    const char *name;
    struct ini settings; /* both files' entries for it, the credentials file's last */
    struct ini services; /* the entries of the services section that it names */
    const char *key, *secret, *token;
    bool exported; /* its keys have to come from the AWS CLI */
};

/* Finds the profile that the AWS CLI would use; `wanted` is its --profile, or NULL. Returns NULL
 * or the problem. */
const char *profile_load(hutch *h, const char *wanted, struct profile *profile);
const char *profile_get(const struct profile *profile, const char *key);
/* The config file for the sandbox. */
void profile_write_config(const struct profile *profile, struct buffer *out);
