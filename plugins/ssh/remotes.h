/* The ssh hosts that a git configuration's remotes name. The configuration is untrusted. */
#pragma once

#include "helpers/endpoint.h"
#include "helpers/git_config.h"

enum { REMOTE_URLS_MAX = 256, REMOTE_HOSTS_MAX = 16 };

struct remotes {
    struct endpoint hosts[REMOTE_HOSTS_MAX]; /* no two alike */
    size_t count;
    bool cut; /* a limit above was passed */
};

/* Reads ssh://[USER@]HOST[:PORT]/PATH and [USER@]HOST:PATH. False for any other kind of URL. */
bool remote_parse(struct arena *arena, const char *url, struct endpoint *host);
/* The hosts that git would fetch from or push to, after insteadOf and pushInsteadOf. */
struct remotes remotes_find(struct arena *arena, const struct git_config *config);
