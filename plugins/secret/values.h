/* A credential's values, as its description picks them from a file or a program's output, and the
 * forms that they take inside. */
#pragma once

#include <time.h>

#include "sites.h"

/* An object with those of "value", "refresh", "id", "key-id", "session", "user", "certificate",
 * "certificate-key" and "expires" that it has; NULL without a value, refresh token or certificate.
 * Text that is not JSON gives its first line as the value. */
struct json *values_read(struct arena *arena, const struct json *description, const char *text);
/* The same from a token server's reply, with what that leaves out taken from `earlier`. */
struct json *values_from_reply(struct arena *arena, const char *text, const struct json *earlier);
time_t values_expiry(const struct json *values);

/* Writes them into the document of a login file. */
void values_store(struct arena *arena, const struct json *description, const struct json *values,
                  struct json *document);
/* The same with placeholders. */
struct json *values_disguise(struct arena *arena, const struct json *description,
                             const struct json *values);
/* What a token server would answer, with placeholders. */
struct json *values_reply(struct arena *arena, const struct json *description,
                          const struct json *values);
