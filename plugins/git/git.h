/* The parts of the git plugin. Each writes what it adds to the sandbox's git configuration. */
#pragma once

#include "helpers/git_include.h"
#include "helpers/sdk.h"

/* Holds the files that the generated configuration names. */
#define GIT_FILES "/run/hutch-git"

/* Whether the key or the value has a token or a password, in a URL or a header. A user name in an
 * http URL counts from `token_length` characters on. */
bool credentials_in(const struct git_setting *setting, size_t token_length);
/* Tells of those in the repository's own configuration, which the sandbox can read. */
void credentials_report(hutch *h, const struct git_repository *repository);

/* Adds the user's settings that work inside and hold no secret. Returns their ignore rules. */
const char *settings_carry(hutch *h, const struct git_config *user, struct buffer *config);
/* Adds a setting. `subsection` may be NULL. */
void settings_add(struct buffer *config, const char *section, const char *subsection,
                  const char *name, const char *value);

/* Has git ignore the masked files, on top of the user's rules, and warns of tracked ones. */
void masks_exclude(hutch *h, const char *user_rules, struct buffer *config);

/* Shows a git folder that lies outside the project, or says why git will not work. */
void worktree_share(hutch *h, const struct git_repository *repository);
