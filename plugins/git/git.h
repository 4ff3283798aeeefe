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
void credentials_report(hutch *h, const char *path, const struct git_config *own);

/* The text of the user's ignore file and attributes file; "" for none. */
struct git_rules {
    const char *ignore, *attributes;
};

/* Adds the user's settings that work inside and hold no secret. */
void settings_carry(hutch *h, const struct git_config *user, struct buffer *config);
/* Adds those that name a file, with a copy of it. */
struct git_rules settings_carry_files(hutch *h, const struct git_loader *user,
                                      struct buffer *config);
/* Adds a setting. `subsection` may be NULL. */
void settings_add(struct buffer *config, const char *section, const char *subsection,
                  const char *name, const char *value);

/* Adds the settings for signing if a key is in reach, and else turns signing off. Returns false if
 * commits that the host would sign stay unsigned. `own` is the repository's configuration. */
bool signing_settle(hutch *h, const struct git_config *user, const struct git_config *own,
                    struct buffer *config);

/* Has git ignore the masked files and leave tracked ones as they are, on top of the user's rules.
 */
void masks_exclude(hutch *h, struct git_rules user, struct buffer *config);

/* Shows a git folder that lies outside the project, or says why git will not work. */
void worktree_share(hutch *h, const struct git_repository *repository);
/* Keeps git from taking the repository's hidden worktrees for deleted. */
void worktree_mark_hidden(hutch *h, const struct git_repository *repository);
