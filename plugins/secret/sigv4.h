/* AWS Signature Version 4: checks a request against one key, and signs it again with another. */
#pragma once

#include "head.h"
#include "helpers/text.h"

enum { SIGV4_DIGEST_SIZE = 32, SIGV4_HEX_SIZE = 2 * SIGV4_DIGEST_SIZE + 1 };

struct signing {
    const char *key_id, *scope, *service, *time;
    struct strings headers; /* those that are signed */
    const char *payload;    /* its hash, or the word that stands for it; NULL if it must be made */
    bool chunked, trailer;  /* each chunk is signed; and so are the trailers */
    bool encoded_twice;     /* the path, as all services but S3 have it */
    struct signer {
        unsigned char key[SIGV4_DIGEST_SIZE];
        char signature[SIGV4_HEX_SIZE]; /* the latest */
    } given, real;
    bool chunks_ended;
};

/* Reads the Authorization header. Returns NULL, or why the request cannot be signed again. */
const char *sigv4_parse(struct arena *arena, const struct head *request, struct signing *signing);
char *sigv4_hash(struct arena *arena, const char *bytes, size_t size);
/* Whether the secret made the signature. `payload` must be known. */
bool sigv4_verify(struct arena *arena, const struct head *request, struct signing *signing,
                  const char *secret);
/* Signs a verified request as it now is. `session` may be NULL. */
void sigv4_sign(struct arena *arena, struct head *request, struct signing *signing,
                const char *key_id, const char *secret, const char *session);
/* Checks and replaces the signatures of the whole chunks that start the bytes, which a NUL follows.
 * Returns their size, or -1 if one is wrong. */
long sigv4_sign_chunks(struct signing *signing, char *bytes, size_t size);
