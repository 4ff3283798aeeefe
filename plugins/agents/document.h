/* The text of a settings file: TOML if its name ends so, and otherwise JSON. */
#pragma once

#include "changes.h"
#include "helpers/sdk.h"

/* What these calls work with. They ask the host only to run a program. */
struct editor {
    hutch *h;
    struct arena *arena;
    const char *toml_program;
};

struct document {
    const char *name;
    const char *text;
    size_t size;
    uint64_t stamp; /* of the file that it was read from, or 0 */
};

bool document_is_toml(const char *name);
/* A file with no settings. */
struct document document_empty(const char *name);
bool document_equal(const struct document *a, const struct document *b);
/* Each returns NULL, or why it could not. `fd` may be a negative errno; with -ENOENT the document
 * stays as it is. */
const char *document_read_fd(struct arena *arena, int fd, struct document *document);
const char *document_read(struct arena *arena, const char *path, struct document *document);
/* Makes an empty file where there is none, as a cover needs one to rest on. */
const char *document_create(const char *path);
/* Writes the host's file, which keeps its mode. */
const char *document_save(struct document *document);
/* Its tree, or NULL with the reason in `why`. */
struct json *document_parse(const struct editor *editor, const struct document *document,
                            const char **why);
/* Makes those of the changes whose old values `tree`, its own, still has; in that tree too. Returns
 * NULL, or why it could not. */
const char *document_edit(const struct editor *editor, struct document *document, struct json *tree,
                          const struct changes *changes);
/* The same, for a document that has not been parsed. */
const char *document_change(const struct editor *editor, struct document *document,
                            const struct changes *changes);
/* Whether editing would lose its comments. */
bool document_loses_comments(const struct document *document);
