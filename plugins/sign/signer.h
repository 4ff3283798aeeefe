/* Runs the user's signing program on the host, as git would. */
#pragma once

#include "key.h"

/* Waits for the program, so it belongs on a thread. `scratch` is a folder for passing files. Gives
 * the signature as `text`; or else returns false and gives the problem. */
bool signer_run(hutch *h, struct arena *arena, const struct key *key, const char *scratch,
                const char *object, const char **text);
