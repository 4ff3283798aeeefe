/* Environment files as people write them: comments, `export`, quotes over several lines, CRLF and
 * a byte order mark. Nothing is expanded. */
#pragma once

#include "helpers/text.h"

struct dotenv_error {
    unsigned line;
    const char *message; /* never quotes the file, which holds secrets */
};

/* Adds "NAME=VALUE" for each entry. */
bool dotenv_parse(struct arena *arena, const char *text, size_t size, struct strings *entries,
                  struct dotenv_error *error);
