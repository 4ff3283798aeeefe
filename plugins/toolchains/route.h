/* Host paths, followed link by link. What the project holds, or the sandbox can write, was perhaps
 * planted, so a path that passes through such a place leads nowhere. */
#pragma once

#include <sys/stat.h>

#include "helpers/sdk.h"

struct route {
    const char *real;
    struct stat status;
    struct strings names;         /* as given, the real one, and where each link points */
    struct strings links, bodies; /* each link's own real path, and its text */
};

/* Returns 0, -EXDEV for a path through an untrusted place, or another negative errno. */
int route_follow(hutch *h, const char *path, struct route *route);
/* The same through any place, for one who only compares the names. */
int route_trace(hutch *h, const char *path, struct route *route);
bool route_is_program(const struct route *route);
/* Whether the path is the home folder or holds it. */
bool route_holds_home(hutch *h, const char *path);
/* Makes the route's links inside. */
void route_link(hutch *h, const struct route *route);
/* Shows a path read-only, with its links. Returns whether it can now be read inside. */
bool route_show(hutch *h, const char *path);
bool route_show_followed(hutch *h, const struct route *route);
