#include "trust.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "common/seal.h"
#include "java.h"

/* Node adds this to its own roots, and would parse a whole bundle at every start. */
#define EXTRAS "/run/hutch-secret/ca-extras.pem"
#define EXTRAS_VARIABLE "NODE_EXTRA_CA_CERTS"

enum { FILE_MAX = 16 * 1024 * 1024 };

static const char *const bundle_variables[] = {"SSL_CERT_FILE",
                                               "NIX_SSL_CERT_FILE",
                                               "CURL_CA_BUNDLE",
                                               "GIT_SSL_CAINFO",
                                               "REQUESTS_CA_BUNDLE",
                                               "PIP_CERT",
                                               "CARGO_HTTP_CAINFO",
                                               "AWS_CA_BUNDLE",
                                               "DENO_CERT",
                                               "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
                                               "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
                                               "CONDA_SSL_VERIFY",
                                               "MAMBA_SSL_VERIFY",
                                               "HTTPLIB2_CA_CERTS",
                                               NULL};

struct collection {
    const char *system;
    struct strings seen;
    struct buffer for_servers, inside_only;
};

/* Its real path, or NULL. */
static const char *system_bundle(hutch *h)
{
    const char *const *places =
        LIST("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
             X509_get_default_cert_file());
    for (; *places; places++)
        if (path_exists(*places))
            return path_real(hutch_arena(h), *places);
    return NULL;
}

/* The system's bundle is replaced too, for clients that read no variable. */
static void write_bundles(hutch *h, const char *bundle, const char *extras)
{
    const char *system = system_bundle(h);
    hutch_text_file(h, SEAL_BUNDLE, bundle, 0);
    hutch_text_file(h, EXTRAS, extras, 0);
    if (system)
        hutch_text_file(h, system, bundle, 0);
}

void trust_plan(hutch *h, struct trust *trust)
{
    write_bundles(h, "", "");
    for (const char *const *name = bundle_variables; *name; name++)
        hutch_setenv(h, *name, SEAL_BUNDLE, HUTCH_FORCE);
    hutch_setenv(h, EXTRAS_VARIABLE, EXTRAS, HUTCH_FORCE);
    trust->java_stores = java_plan(h);
}

/* Takes nothing but certificates: such a file may also hold a private key. */
static void add_certificates(struct buffer *out, const char *path)
{
    auto_arena struct arena scratch = {0};
    char *text = NULL, *kind = NULL, *headers = NULL;
    size_t size = 0;
    if (file_read(&scratch, path, 0, FILE_MAX, &text, &size) < 0)
        return;
    BIO *from = BIO_new_mem_buf(text, (int)size), *to = BIO_new(BIO_s_mem());
    unsigned char *der = NULL;
    for (long length = 0; from && to && PEM_read_bio(from, &kind, &headers, &der, &length);) {
        if (list_has(LIST(PEM_STRING_X509, PEM_STRING_X509_TRUSTED), kind))
            PEM_write_bio(to, kind, "", der, length);
        OPENSSL_free(kind);
        OPENSSL_free(headers);
        OPENSSL_free(der);
    }
    long written = to ? BIO_get_mem_data(to, &text) : 0;
    buffer_add(out, text, written > 0 ? (size_t)written : 0);
    BIO_free(from);
    BIO_free(to);
}

/* The system's own file is clean. Decoding it would take as long as the rest of a launch, and each
 * further copy in fresh memory a twentieth of that. */
static bool add_whole(struct buffer *out, const char *path)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > FILE_MAX)
        return false;
    size_t size = (size_t)status.st_size;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (text == MAP_FAILED)
        return false;
    bool clean =
        !memmem(text, size, "PRIVATE KEY", strlen("PRIVATE KEY")) && !memchr(text, 0, size);
    if (clean)
        buffer_add(out, text, size), buffer_add_text(out, "\n");
    munmap(text, size);
    return clean;
}

static void collect_file(hutch *h, struct collection *all, const char *named)
{
    const char *path = named && *named ? path_real(hutch_arena(h), hutch_path(h, named)) : NULL;
    if (!path || list_has(all->seen.items, path))
        return;
    strings_add(hutch_arena(h), &all->seen, path);
    bool steered = hutch_steered(h, hutch_path(h, named));
    struct buffer *out = steered ? &all->inside_only : &all->for_servers;
    size_t before = out->size;
    if (!text_equal(path, all->system) || !add_whole(out, path))
        add_certificates(out, path);
    if (steered && out->size > before)
        hutch_say(h, HUTCH_WARNING,
                  "the sandbox can change %s, so intercepted hosts are not checked against it; "
                  "move it out of the project",
                  named);
}

/* The system's own folder repeats its bundle. In another, OpenSSL looks for HASH.N. */
static void collect_folder(hutch *h, struct collection *all, const char *folder, const char *system)
{
    struct arena *arena = hutch_arena(h);
    struct strings names = {0};
    folder = hutch_path(h, folder);
    if ((system && path_within(system, path_real(arena, folder))) ||
        folder_list(arena, folder, &names) < 0)
        return;
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch("????????.[0-9]", names.items[i], 0) == 0 || text_ends(names.items[i], ".pem"))
            collect_file(h, all, path_join(arena, folder, names.items[i]));
}

void trust_collect(hutch *h, struct trust *trust)
{
    struct collection all = {0};
    const char *system = system_bundle(h), *for_node = hutch_get_secret(h, EXTRAS_VARIABLE);
    all.system = system;
    collect_file(h, &all, system);
    collect_file(h, &all, for_node);
    for (const char *const *name = bundle_variables; *name; name++)
        collect_file(h, &all, hutch_get_secret(h, *name));
    for (const char *const *file = hutch_facts(h, "authorities"); *file; file++)
        collect_file(h, &all, *file);
    struct strings folders = text_split(hutch_arena(h), hutch_get_secret(h, "SSL_CERT_DIR"), ":");
    for (size_t i = 0; i < folders.count; i++)
        collect_folder(h, &all, folders.items[i], system);
    trust->bundle = all.for_servers;
    trust->for_servers = all.for_servers.size;
    buffer_add_text(&trust->bundle, buffer_text(&all.inside_only));
    buffer_free(&all.inside_only);
}

void trust_give(hutch *h, struct trust *trust, const char *authority)
{
    const char *for_node = hutch_get_secret(h, EXTRAS_VARIABLE);
    auto_buffer struct buffer extras = {0};
    buffer_add_text(&extras, authority);
    if (for_node)
        add_certificates(&extras, hutch_path(h, for_node));
    buffer_add_text(&trust->bundle, authority);
    write_bundles(h, trust->bundle.bytes, extras.bytes);
    java_prepare(h, &trust->java_stores, authority, trust->bundle.bytes);
}

const char *trust_for_servers(struct arena *arena, const struct trust *trust)
{
    return arena_copy(arena, trust->bundle.bytes, trust->for_servers);
}
