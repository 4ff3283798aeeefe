/* Checks a log's files against its head. */
#pragma once

#include "record.h"

struct chain {
    const uint8_t *public_key;
    struct head head;
    struct link last;
    uint64_t count; /* of the records that were good */
    bool torn;      /* a writer died within a record that it had not committed */
    size_t line;    /* where in the latest file the problem is */
};

struct chain chain_begin(const uint8_t *public_key, const struct head *head);
/* Takes the files oldest first. Both return what is wrong, or NULL. */
const char *chain_add_file(struct chain *chain, const char *text, size_t size);
const char *chain_end(const struct chain *chain);
/* NULL for a good line. */
const char *line_problem(enum signed_line result);
