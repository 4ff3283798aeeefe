/* gh's hosts.yml, which holds the token where no keyring does. */
#pragma once

#include "helpers/sdk.h"

const char *hosts_path(hutch *h);
/* The token of the host's active account; NULL if the file has none. A broken file is hutch_fail.
 */
int32_t hosts_token(hutch *h, const char *host, const char **token);
