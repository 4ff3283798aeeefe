/* The run's certificate authority. */
#pragma once

#include <openssl/x509.h>

#include "rules.h"

struct signer {
    EVP_PKEY *key;
    X509 *certificate;
};

/* Both are PEM. */
struct authority {
    const char *certificate, *with_key;
};

/* Starts OpenSSL in the supervisor, without the tables that take longer than the work. */
void authority_start(void);
/* It is valid for the origins alone, or without any for every name. */
bool authority_make(struct arena *arena, const struct origin *origins, size_t count,
                    const char *run, struct authority *made);
bool authority_read(const char *with_key, struct signer *signer);
/* A server's certificate, or NULL. */
X509 *authority_certify(const struct signer *authority, EVP_PKEY *key, const struct origin *origin);
