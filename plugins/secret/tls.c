#include "tls.h"

#include <pthread.h>
#include <string.h>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "authority.h"
#include "coding.h"
#include "helpers/cleanup.h"

enum { READ_AHEAD = 64 * 1024, LEAVES_MAX = 64 };

struct tls {
    SSL_CTX *toward_client, *toward_server;
    struct signer authority;
    EVP_PKEY *leaf_key;
    pthread_mutex_t lock;
    struct leaf {
        uint64_t host; /* its hash */
        X509 *certificate;
    } leaves[LEAVES_MAX];
    struct arena arena;
    struct root {
        unsigned char *bytes;
        long size;
    } * roots;
    size_t root_count;
};

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    /* TLS 1.3's usual ciphers, with the cheapest first, as browsers have it. */
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
                                           "TLS_CHACHA20_POLY1305_SHA256"))
        return NULL;
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD);
    return context;
}

static SSL_CTX *context_toward_client(protocol_chooser *choose)
{
    SSL_CTX *context = new_context(TLS_server_method());
    if (!context)
        return NULL;
    /* A client that half-closes without close_notify still gets its response. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
                                     SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_alpn_select_cb(context, choose, NULL);
    return context;
}

/* Adds the roots whose bytes hold the name, or all without one. */
static void add_roots(const struct tls *tls, X509_STORE *store, const X509_NAME *name)
{
    const unsigned char *wanted = NULL;
    size_t size = 0;
    if (name && !X509_NAME_get0_der(name, &wanted, &size))
        return;
    for (const struct root *root = tls->roots; root && root < tls->roots + tls->root_count;
         root++) {
        const unsigned char *bytes = root->bytes;
        if (wanted && !memmem(bytes, (size_t)root->size, wanted, size))
            continue;
        X509 *certificate = d2i_X509_AUX(NULL, &bytes, root->size);
        if (certificate)
            X509_STORE_add_cert(store, certificate);
        X509_free(certificate);
    }
}

/* Parsing a system's whole bundle takes as long as twenty handshakes, so only the roots that a
 * chain names are tried at first. */
static int verify_server(X509_STORE_CTX *check, void *data)
{
    SSL *connection = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    X509_STORE *store = X509_STORE_CTX_get0_store(check);
    if (store != SSL_CTX_get_cert_store(SSL_get_SSL_CTX(connection)))
        return X509_verify_cert(check);
    STACK_OF(X509) *chain = X509_STORE_CTX_get0_untrusted(check);
    bool found = false;
    for (int i = 0; i < sk_X509_num(chain) && !found; i++) {
        const X509_NAME *issuer = X509_get_issuer_name(sk_X509_value(chain, i));
        for (int attempt = 0; attempt < 2 && !found; attempt++) {
            if (attempt > 0)
                add_roots(data, store, issuer);
            X509_OBJECT *root = X509_STORE_CTX_get_obj_by_subject(check, X509_LU_X509, issuer);
            found = root;
            X509_OBJECT_free(root);
        }
    }
    if (!found)
        add_roots(data, store, NULL);
    return X509_verify_cert(check);
}

static void read_roots(struct tls *tls, const char *trust)
{
    BIO *pem = BIO_new_mem_buf(trust, -1);
    while (pem && !BIO_eof(pem)) {
        struct root root = {0};
        char *kind = NULL, *headers = NULL;
        if (PEM_read_bio(pem, &kind, &headers, &root.bytes, &root.size))
            *ARENA_PUSH(&tls->arena, tls->roots, tls->root_count) = root;
        OPENSSL_free(kind);
        OPENSSL_free(headers);
    }
    BIO_free(pem);
}

struct tls *tls_start(const char *authority, const char *trust, protocol_chooser *choose)
{
    if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL))
        return NULL;
    struct tls *tls = must_realloc(NULL, sizeof *tls);
    *tls = (struct tls){context_toward_client(choose), new_context(TLS_client_method()),
                        .leaf_key = EVP_EC_gen("P-256"), .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!tls->toward_client || !tls->toward_server || !tls->leaf_key ||
        !authority_read(authority, &tls->authority))
        return NULL;
    read_roots(tls, trust);
    SSL_CTX_set_verify(tls->toward_server, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(tls->toward_server, verify_server, tls);
    return tls;
}

SSL *tls_toward_client(struct tls *tls, const struct origin *origin)
{
    uint64_t host = text_hash(origin->host);
    struct leaf *leaf = &tls->leaves[host % LEAVES_MAX];
    SSL *connection = SSL_new(tls->toward_client);
    pthread_mutex_lock(&tls->lock);
    if (!leaf->certificate || leaf->host != host) {
        X509_free(leaf->certificate);
        *leaf = (struct leaf){host, authority_certify(&tls->authority, tls->leaf_key, origin)};
    }
    bool usable = connection && leaf->certificate &&
                  SSL_use_cert_and_key(connection, leaf->certificate, tls->leaf_key, NULL, 1);
    pthread_mutex_unlock(&tls->lock);
    if (!usable)
        SSL_free(connection);
    return usable ? connection : NULL;
}

/* A kubeconfig has its PEM in base64. */
static BIO *open_pem(struct arena *arena, const char *text)
{
    size_t size = 0;
    struct strings lines = text_split(arena, text, " \r\n");
    const char *decoded = base64_decode(arena, text_join(arena, strings_list(&lines), ""), &size);
    return BIO_new_mem_buf(decoded ? decoded : text, -1);
}

static bool trust_only(SSL *connection, const char *authority)
{
    auto_arena struct arena scratch = {0};
    BIO *pem = open_pem(&scratch, authority);
    X509_STORE *store = X509_STORE_new();
    for (X509 *root = NULL; pem && store && (root = PEM_read_bio_X509(pem, NULL, NULL, NULL));
         X509_free(root))
        X509_STORE_add_cert(store, root);
    bool set = store && X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN) &&
               SSL_set1_verify_cert_store(connection, store);
    X509_STORE_free(store);
    BIO_free(pem);
    return set;
}

static bool show_certificate(SSL *connection, const char *certificates, const char *key_text)
{
    auto_arena struct arena scratch = {0};
    BIO *pem = open_pem(&scratch, certificates), *key_pem = open_pem(&scratch, key_text);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_pem, NULL, NULL, "");
    X509 *certificate = PEM_read_bio_X509(pem, NULL, NULL, NULL);
    bool usable = key && certificate && SSL_use_cert_and_key(connection, certificate, key, NULL, 1);
    do {
        X509_free(certificate);
        certificate = usable ? PEM_read_bio_X509(pem, NULL, NULL, NULL) : NULL;
    } while (certificate && SSL_add1_chain_cert(connection, certificate));
    X509_free(certificate);
    EVP_PKEY_free(key);
    BIO_free(pem);
    BIO_free(key_pem);
    return usable;
}

static bool expect_name(SSL *connection, const char *name)
{
    X509_VERIFY_PARAM *checks = SSL_get0_param(connection);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
                                                X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    return X509_VERIFY_PARAM_set1_ip_asc(checks, name) ||
           (X509_VERIFY_PARAM_set1_host(checks, name, 0) &&
            SSL_set_tlsext_host_name(connection, name));
}

SSL *tls_toward_server(struct tls *tls, const struct site *site, const struct json *values)
{
    /* One credential's looser check must not send another to the wrong server. */
    const struct json *own = site->count == 1 ? site->credentials[0]->description : NULL;
    const char *name = dotted_text(own, "server-name"), *authority = dotted_text(own, "authority");
    const char *certificate = dotted_text(values, "certificate");
    const char *key = dotted_text(values, "certificate-key");
    SSL *connection = SSL_new(tls->toward_server);
    bool usable = connection && expect_name(connection, name ? name : site->origin.host) &&
                  (!authority || trust_only(connection, authority)) &&
                  (!certificate || (key && show_certificate(connection, certificate, key)));
    if (usable && json_true(json_get(own, "unchecked")))
        SSL_set_verify(connection, SSL_VERIFY_NONE, NULL);
    if (!usable)
        SSL_free(connection);
    return usable ? connection : NULL;
}
