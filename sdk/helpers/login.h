/* For plugins that hand a tool's login to the sandbox. A call that returns a string gives NULL on
 * success, or else the problem, worded for hutch_missing. */
#pragma once

#include "helpers/ini.h"
#include "helpers/sdk.h"

/* Whether this or an earlier sandbox can have chosen what a path leads to: the file, or a link on
 * the way, is in the project or in something else that is writable inside. */
bool hutch_is_untrusted(hutch *h, const char *path);

/* Reads one of the tool's own files, of at most 16 MiB, without a byte order mark. An absent file
 * gives NULL. An untrusted one is refused: it names programs to run and secrets to hand over. */
const char *hutch_read_settings(hutch *h, const char *path, const char **text);
const char *hutch_read_ini(hutch *h, const char *path, struct ini *ini);

/* [plan] Makes a file that the settings name readable inside, at the same path. An untrusted one
 * is left for the sandbox to find, so that a link there leads to nothing new. */
void hutch_share_file(hutch *h, const char *path);

/* [plan] Allows a server that the settings name: at a private address too, unless the organisation
 * forbids those. `flags` is 0 or HUTCH_EXACT. */
void hutch_allow_server(hutch *h, const char *rule, uint32_t flags);

/* `env`, and the changes that keep a credential program from asking a cloud's metadata service for
 * the machine's own identity. */
const char *const *hutch_login_env(hutch *h, const char *const *env);
/* [prepare] Runs a credential program, for up to two minutes, and reads the JSON object that it
 * prints. It gets hutch_login_env. */
const char *hutch_fetch_login(hutch *h, struct hutch_program program, struct json **reply);
