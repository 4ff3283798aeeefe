/* Trust records: for a project's policy file, the exact contents that the user accepted. */
#pragma once

#include "base/document.h"
#include "base/places.h"

enum trust { TRUST_NONE, TRUST_OUTDATED, TRUST_GIVEN };

/* A document's path is its name in the project. */
enum trust trust_check(const struct places *places, const struct document *document);
int trust_give(const struct places *places, const struct document *document);
/* Records that a sandbox could write this name of the project; "." stands for its subfolders. */
int trust_note_open(const struct places *places, const char *name);
/* Whether such a record, here or in a folder above, covers the project's file of this name. */
bool trust_was_open(const struct places *places, const char *name);
/* Returns whether there was a record, or FAILED. */
int trust_revoke(const struct places *places, const char *name);
