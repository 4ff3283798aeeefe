#include "service.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include <openssl/pem.h>

#include "connection.h"
#include "helpers/channel.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/json.h"

enum {
    CONNECTIONS_MAX = 500, /* two descriptors each fit the usual limit of 1,024 */
    SETTINGS_MAX = 256 * 1024 * 1024,
    STACK_SIZE = 512 * 1024,
    READ_AHEAD = 64 * 1024
};

static const unsigned char http11[] = "\x08http/1.1";

struct service {
    int channel;
    struct arena arena;
    struct sites sites;
    struct contexts contexts;
    atomic_int connections;
};

struct job {
    struct service *service;
    uint32_t site;
    int fds[2];
};

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *data)
{
    (void)tls, (void)data;
    static const unsigned char spoken[] = "\x08http/1.1\x08http/1.0";
    int result = SSL_select_next_proto((unsigned char **)chosen, chosen_size, spoken,
                                       sizeof spoken - 1, offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
        return NULL;
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD);
    return context;
}

static SSL_CTX *context_toward_client(const char *identity)
{
    SSL_CTX *context = new_context(TLS_server_method());
    BIO *pem = BIO_new_mem_buf(identity, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(pem, NULL, NULL, NULL);
    X509 *certificate = PEM_read_bio_X509(pem, NULL, NULL, NULL);
    bool usable = context && key && certificate &&
                  SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
    BIO_free(pem);
    /* This leg never leaves the machine, so the cheapest cipher goes first. */
    if (!usable ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
                                           "TLS_CHACHA20_POLY1305_SHA256"))
        return NULL;
    /* A client that half-closes without close_notify still gets its response. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
                                     SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return context;
}

static SSL_CTX *context_toward_server(const char *trust)
{
    SSL_CTX *context = new_context(TLS_client_method());
    BIO *pem = BIO_new_mem_buf(trust, -1);
    if (!context || !pem || SSL_CTX_set_alpn_protos(context, http11, sizeof http11 - 1) != 0)
        return NULL;
    while (!BIO_eof(pem)) {
        X509 *certificate = PEM_read_bio_X509_AUX(pem, NULL, NULL, NULL);
        if (certificate)
            X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
        X509_free(certificate);
    }
    BIO_free(pem);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return context;
}

static const struct json *receive_settings(struct service *service)
{
    auto_close int file = -1;
    char mark = 0, *text = NULL;
    size_t size = 0;
    if (channel_receive(service->channel, &mark, 1, &file, 1) <= 0 ||
        file_read_fd(&service->arena, file, SETTINGS_MAX, &text, &size) < 0)
        return NULL;
    return json_parse(&service->arena, text, size, &(struct json_error){0});
}

static bool set_up(struct service *service)
{
    struct arena *arena = &service->arena;
    const struct json *settings = receive_settings(service);
    if (!settings ||
        sites_parse(arena, json_strings(arena, json_get(settings, "secret")),
                    json_strings(arena, json_get(settings, "allow-http")), &service->sites))
        return false;
    for (size_t i = 0; i < service->sites.secret_count; i++) {
        struct secret *secret = service->sites.secrets[i];
        const char *const *pair =
            json_strings(arena, json_get(json_get(settings, "values"), secret->name));
        secret->value = pair[0];
        secret->placeholder = pair[0] ? pair[1] : NULL;
    }
    if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL))
        return false;
    service->contexts =
        (struct contexts){context_toward_client(json_string(json_get(settings, "identity"))),
                          context_toward_server(json_string(json_get(settings, "trust")))};
    return service->contexts.toward_client && service->contexts.toward_server;
}

static void notify(void *context, struct notice *notice)
{
    const struct job *job = context;
    notice->site = job->site;
    /* Without the supervisor, a secret would be used and not recorded. */
    if (channel_send(job->service->channel, notice, sizeof *notice, NULL, 0) < 0)
        _exit(1);
}

static void end_job(struct job *job)
{
    close_fd(&job->fds[0]);
    close_fd(&job->fds[1]);
    job->service->connections--;
    free(job);
}

static void *run_job(void *context)
{
    struct job *job = context;
    struct exchange exchange = {
        .site = &job->service->sites.items[job->site], .notify = notify, .context = job};
    connection_run(&job->service->contexts, &exchange, job->fds[0], job->fds[1]);
    end_job(job);
    return NULL;
}

static void start_job(const struct job *received, const pthread_attr_t *attributes)
{
    struct job *job = must_realloc(NULL, sizeof *job);
    *job = *received;
    pthread_t thread;
    if (++job->service->connections <= CONNECTIONS_MAX &&
        pthread_create(&thread, attributes, run_job, job) == 0)
        return;
    notify(job, &(struct notice){.kind = NOTICE_LIMIT, .advice = "too many connections are open"});
    end_job(job);
}

int32_t service_run(const char *name, int32_t channel)
{
    (void)name;
    struct service service = {.channel = channel};
    pthread_attr_t attributes;
    if (!set_up(&service) || pthread_attr_init(&attributes) != 0)
        _exit(1);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (;;) {
        struct job job = {.service = &service};
        ssize_t size = channel_receive(channel, &job.site, sizeof job.site, job.fds, 2);
        if (size == sizeof job.site && job.site < service.sites.count)
            start_job(&job, &attributes);
        else if (size != -EMSGSIZE) /* which means that descriptors ran out */
            _exit(size != 0);       /* not a return: threads still use `service` */
    }
}
