/* Base64, and tokens that go inside encrypted. */
#pragma once

#include "stream.h"

/* NULL unless it is base64 with padding. A NUL follows the bytes. */
char *base64_decode(struct arena *arena, const char *text, size_t *size);
/* The decoded credentials of a header's value; NULL unless it is Basic, and they are text. */
char *basic_decode(struct arena *arena, const char *value);

/* A placeholder that holds the token, for the sites of `owner` alone; NULL if OpenSSL fails. */
const char *token_wrap(struct arena *arena, const unsigned char key[static WRAP_KEY_SIZE],
                       const char *owner, const char *token);
/* NULL unless token_wrap made it with the same key and owner. */
const char *token_unwrap(struct arena *arena, const unsigned char key[static WRAP_KEY_SIZE],
                         const char *owner, const char *wrapped);
