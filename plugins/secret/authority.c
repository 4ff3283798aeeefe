#include "authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "helpers/buffer.h"

enum { SERIAL_BITS = 127, VALID_DAYS = 365 };

struct signer {
    EVP_PKEY *key;
    X509 *certificate;
};

struct extension {
    int nid;
    const char *value;
};

/* A kind of name that the constraints do not mention would be free, so both kinds are there. */
static const char *name_constraints(struct arena *arena, const struct sites *sites)
{
    auto_buffer struct buffer text = {0};
    size_t addresses = 0;
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        buffer_printf(&text,
                      site->is_address ? ",permitted;IP:%s/255.255.255.255" : ",permitted;DNS:%s",
                      site->host);
        addresses += site->is_address;
    }
    return arena_printf(arena, "critical%s%s%s", buffer_text(&text),
                        addresses == sites->count ? ",permitted;DNS:invalid" : "",
                        addresses == 0 ? ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::" : "");
}

static const char *alternative_names(struct arena *arena, const struct sites *sites)
{
    struct strings names = {0};
    for (size_t i = 0; i < sites->count; i++)
        strings_add(arena, &names,
                    arena_printf(arena, "%s:%s", sites->items[i].is_address ? "IP" : "DNS",
                                 sites->items[i].host));
    return text_join(arena, names.items, ",");
}

static bool extend(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; extensions->value; extensions++) {
        X509_EXTENSION *made =
            X509V3_EXT_nconf_nid(NULL, &context, extensions->nid, extensions->value);
        bool added = made && X509_add_ext(certificate, made, -1);
        X509_EXTENSION_free(made);
        if (!added)
            return false;
    }
    return true;
}

static bool set_serial(X509 *certificate)
{
    BIGNUM *number = BN_new();
    bool done = number && BN_rand(number, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                BN_to_ASN1_INTEGER(number, X509_get_serialNumber(certificate));
    BN_free(number);
    return done;
}

/* The title is not a common name, which some clients would hold against the name constraints. */
static bool certify(struct signer *subject, const struct signer *issuer, const char *title,
                    const struct extension *extensions)
{
    subject->key = EVP_EC_gen("P-256");
    X509 *certificate = subject->certificate = X509_new();
    return subject->key && certificate && X509_set_version(certificate, X509_VERSION_3) &&
           set_serial(certificate) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_UTF8,
                                      (const unsigned char *)title, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate)) &&
           X509_set_pubkey(certificate, subject->key) &&
           extend(certificate, issuer->certificate, extensions) &&
           X509_sign(certificate, issuer->key, EVP_sha256());
}

/* `key` may be NULL. */
static const char *as_pem(struct arena *arena, const EVP_PKEY *key, const X509 *certificate)
{
    BIO *out = BIO_new(BIO_s_mem());
    char *bytes = NULL;
    if (out && (!key || PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL)) &&
        PEM_write_bio_X509(out, certificate)) {
        long size = BIO_get_mem_data(out, &bytes);
        bytes = arena_copy(arena, bytes, (size_t)size);
    }
    BIO_free(out);
    return bytes;
}

bool certificates_make(struct arena *arena, const struct sites *sites, const char *run,
                       struct certificates *made)
{
    const struct extension for_authority[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"},
        {NID_name_constraints, name_constraints(arena, sites)},
        {0}};
    const struct extension for_server[] = {{NID_basic_constraints, "critical,CA:FALSE"},
                                           {NID_key_usage, "critical,digitalSignature"},
                                           {NID_ext_key_usage, "serverAuth"},
                                           {NID_subject_key_identifier, "hash"},
                                           {NID_authority_key_identifier, "keyid:always"},
                                           {NID_subject_alt_name, alternative_names(arena, sites)},
                                           {0}};
    struct signer authority = {0}, server = {0};
    struct certificates pem = {0};
    if (certify(&authority, &authority, arena_printf(arena, "hutch run %s", run), for_authority) &&
        certify(&server, &authority, "hutch", for_server))
        pem = (struct certificates){as_pem(arena, NULL, authority.certificate),
                                    as_pem(arena, server.key, server.certificate)};
    EVP_PKEY_free(authority.key);
    EVP_PKEY_free(server.key);
    X509_free(authority.certificate);
    X509_free(server.certificate);
    if (pem.authority && pem.identity)
        *made = pem;
    return pem.authority && pem.identity;
}
