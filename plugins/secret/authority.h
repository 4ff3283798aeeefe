/* The run's certificate authority. */
#pragma once

#include <openssl/x509.h>

#include "rules.h"

struct signer {
    EVP_PKEY *key;
    X509 *certificate;
};

/* Starts OpenSSL in the supervisor, without the tables that take longer than the work. */
void authority_start(void);
/* It is valid for the origins alone, or without any for every name. Returns its certificate in PEM,
 * or NULL. */
const char *authority_make(struct arena *arena, const struct origin *origins, size_t count,
                           const char *run, struct signer *made);
/* Its key and certificate in PEM, or NULL. Encoding a key is slow, so a launch does not do it. */
const char *authority_write(struct arena *arena, const struct signer *signer);
bool authority_read(const char *with_key, struct signer *signer);
/* A server's certificate, or NULL. */
X509 *authority_certify(const struct signer *authority, EVP_PKEY *key, const struct origin *origin);
