/* OpenSSH's client configuration, as far as it names files. What applies to a host is for `ssh -G`
 * to say. */
#pragma once

#include "helpers/sdk.h"

/* Set the first member, and zero the rest. Host and Match conditions are not applied. */
struct ssh_config {
    const char *home; /* what "~" stands for */
    struct ssh_config_file {
        const char *path, *text;
    } * files; /* the first, then those that it includes */
    size_t file_count;
    struct ssh_setting {
        const char *keyword, *value; /* the keyword is in lower case */
    } * settings;                    /* one for each argument of each line */
    size_t setting_count;
    const char *untrusted; /* a file that was left out because the sandbox can change it; or NULL */
};

/* A line's keyword and arguments, without quotes or comment. */
struct strings ssh_config_words(struct arena *arena, const char *line);
/* Adds a file, if it can be read, and those that it includes. */
void ssh_config_load(hutch *h, const char *path, struct ssh_config *config);

/* [plan] hutch_text_file for a copy of the host's file at the same path. It leaves out one that the
 * user masked or denied, since the guard would not cover the copy. */
void hutch_show_copy(hutch *h, const char *path, const char *text, uint32_t flags);

/* [plan] Inside, root's files belong to nobody, and ssh refuses to include such a file. This covers
 * those that the system's configuration includes with copies that belong to the user. */
void hutch_mend_ssh_includes(hutch *h);
