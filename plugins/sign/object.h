/* What may be signed. A key that signs any text also signs mail, packages and push certificates. */
#pragma once

#include "helpers/cursor.h"

/* "commit" or "tag" if the bytes begin with the headers of one and hold no NUL; else NULL. */
const char *object_kind(struct cursor object);
