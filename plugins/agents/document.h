/* The text of a settings file: TOML if its name ends so, and otherwise JSON. */
#pragma once

#include "changes.h"
#include "helpers/sdk.h"

struct document {
    const char *name;
    const char *text;
    size_t size;
};

/* A file with no settings. */
struct document document_empty(const char *name);
bool document_equal(const struct document *a, const struct document *b);
/* Its tree, or NULL with the reason in `why`. */
struct json *document_parse(hutch *h, const struct document *document, const char **why);
/* Makes those of the changes whose old values it still has. Returns NULL, or why it could not. */
const char *document_edit(hutch *h, struct document *document, const struct changes *changes);
/* Whether editing would lose its comments. */
bool document_loses_comments(const struct document *document);
