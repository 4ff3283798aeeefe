/* Folds repeated events. The first of a kind is due at once, and its repeats are summed until the
 * next flush. What is due is a list of texts: the "event", "count" and "data" members of records.
 */
#pragma once

#include "helpers/json.h"
#include "helpers/text.h"

/* Past FOLD_REFUSALS_MAX kinds of refusal between two flushes, more are only counted: the sandbox
 * can make them up without end, and would push the records before them out of the log. */
enum { FOLD_KINDS_MAX = 256, FOLD_REFUSALS_MAX = 100 };

struct fold_kind {
    char *type, *fields; /* without the byte counts */
    bool has_bytes;
    uint64_t count, sent, received; /* not yet due */
};

/* Starts as {0}. */
struct fold {
    struct fold_kind kinds[FOLD_KINDS_MAX];
    size_t count, refusals;
};

void fold_add(struct fold *fold, const char *type, const struct json *event, struct arena *arena,
              struct strings *due);
/* A kind that did not repeat since the last flush is forgotten, so two flushes empty it. */
void fold_flush(struct fold *fold, struct arena *arena, struct strings *due);
