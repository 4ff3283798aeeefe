/* Trust records: for a project's policy file, the exact contents that the user accepted. */
#pragma once

#include "base/document.h"
#include "base/places.h"

enum trust { TRUST_NONE, TRUST_OUTDATED, TRUST_GIVEN };

/* A document's path is its name in the project. */
enum trust trust_check(const struct places *places, const struct document *document);
int trust_give(const struct places *places, const struct document *document);
/* Returns whether there was a record, or -1. */
int trust_revoke(const struct places *places, const char *name);
