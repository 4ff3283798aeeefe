#include "authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "helpers/buffer.h"

enum { SERIAL_BITS = 127, VALID_DAYS = 365 };

struct extension {
    int nid;
    const char *value;
};

/* A kind of name that the constraints do not mention would be free, so both kinds are there. */
static const char *name_constraints(struct arena *arena, const struct origin *origins, size_t count)
{
    auto_buffer struct buffer text = {0};
    size_t addresses = 0;
    for (size_t i = 0; i < count; i++) {
        const struct origin *site = &origins[i];
        buffer_printf(&text,
                      site->is_address ? ",permitted;IP:%s/255.255.255.255" : ",permitted;DNS:%s",
                      site->host);
        addresses += site->is_address;
    }
    return arena_printf(arena, "critical%s%s%s", buffer_text(&text),
                        addresses == count ? ",permitted;DNS:invalid" : "",
                        addresses == 0 ? ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::" : "");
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

/* X509_set_pubkey also decodes the key again, which takes longer than all the rest of a launch's
 * cryptography. Only a certificate that this process will present needs that. */
static bool set_key(X509 *certificate, EVP_PKEY *key, bool presented)
{
    if (presented)
        return X509_set_pubkey(certificate, key);
    unsigned char *point = NULL;
    size_t size = EVP_PKEY_get1_encoded_public_key(key, &point);
    if (size > 0 && X509_PUBKEY_set0_param(X509_get_X509_PUBKEY(certificate),
                                           OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                                           OBJ_nid2obj(NID_X9_62_prime256v1), point, (int)size))
        return true;
    OPENSSL_free(point);
    return false;
}

/* The title is not a common name, which some clients would hold against the name constraints. */
static bool certify(struct signer *subject, const struct signer *issuer, const char *title,
                    const struct extension *extensions)
{
    X509 *certificate = subject->certificate = X509_new();
    return subject->key && certificate && X509_set_version(certificate, X509_VERSION_3) &&
           set_serial(certificate) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_UTF8,
                                      (const unsigned char *)title, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate)) &&
           set_key(certificate, subject->key, subject != issuer) &&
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

void authority_start(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS |
                            OPENSSL_INIT_NO_ADD_ALL_CIPHERS | OPENSSL_INIT_NO_ADD_ALL_DIGESTS |
                            OPENSSL_INIT_NO_ATEXIT,
                        NULL);
}

const char *authority_make(struct arena *arena, const struct origin *origins, size_t count,
                           const char *run, struct signer *made)
{
    const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"},
        {NID_name_constraints, count > 0 ? name_constraints(arena, origins, count) : NULL},
        {0}};
    made->key = EVP_EC_gen("P-256");
    return certify(made, made, arena_printf(arena, "hutch run %s", run), extensions)
               ? as_pem(arena, NULL, made->certificate)
               : NULL;
}

const char *authority_write(struct arena *arena, const struct signer *signer)
{
    return as_pem(arena, signer->key, signer->certificate);
}

bool authority_read(const char *with_key, struct signer *signer)
{
    BIO *pem = BIO_new_mem_buf(with_key, -1);
    signer->key = PEM_read_bio_PrivateKey(pem, NULL, NULL, NULL);
    signer->certificate = PEM_read_bio_X509(pem, NULL, NULL, NULL);
    BIO_free(pem);
    return signer->key && signer->certificate;
}

X509 *authority_certify(const struct signer *authority, EVP_PKEY *key, const struct origin *origin)
{
    auto_buffer struct buffer name = {0};
    buffer_printf(&name, "%s:%s", origin->is_address ? "IP" : "DNS", origin->host);
    const struct extension extensions[] = {{NID_basic_constraints, "critical,CA:FALSE"},
                                           {NID_key_usage, "critical,digitalSignature"},
                                           {NID_ext_key_usage, "serverAuth"},
                                           {NID_subject_key_identifier, "hash"},
                                           {NID_authority_key_identifier, "keyid:always"},
                                           {NID_subject_alt_name, name.bytes},
                                           {0}};
    struct signer server = {key};
    if (certify(&server, authority, "hutch", extensions))
        return server.certificate;
    X509_free(server.certificate);
    return NULL;
}
