/* The format of git's configuration files. Includes are followed by git_include.h. */
#pragma once

#include <stdbool.h>

#include "helpers/buffer.h"
#include "helpers/text.h"

enum { GIT_CONFIG_MAX = 4 * 1024 * 1024, GIT_HEADER_MAX = 1024, GIT_SETTINGS_MAX = 20000 };

struct git_setting {
    const char *key;        /* as `git config --list` prints it: "remote.Origin.url" */
    const char *section;    /* lower case; "" before the first header */
    const char *subsection; /* or NULL */
    const char *name;       /* lower case */
    const char *value;      /* NULL without "=", which git takes as true */
    /* Offsets in the text. `end` is past the last line's newline, and `header_end` past "]". */
    size_t start, end, header_start, header_end;
};

/* Starts as {0}. */
struct git_config {
    struct git_setting *items;
    size_t count;
};

/* Appends the text's settings, or nothing on failure: -EFBIG past a limit above, or -EBADMSG where
 * git would refuse the text or it holds a NUL. `line`, which may be NULL, then tells where. */
int git_config_parse(struct arena *arena, const char *text, size_t size, struct git_config *config,
                     unsigned *line);
/* The same for a regular file. */
int git_config_read(struct arena *arena, const char *path, struct git_config *config);

/* The last value of a key, spelt as in `struct git_setting`; "true" if it has no "="; or NULL. */
const char *git_config_get(const struct git_config *config, const char *key);
/* Whether git takes a value of git_config_get as true. */
bool git_config_true(const char *value);

/* Whether both belong under the same header. False if either is NULL. */
bool git_same_section(const struct git_setting *a, const struct git_setting *b);
/* Adds a setting's line, after a header unless `previous`, which may be NULL, shares it. */
void git_config_write(struct buffer *out, const struct git_setting *setting,
                      const struct git_setting *previous);
