#include "sealed.h"

#include "common/dotted.h"
#include "common/seal.h"
#include "exec.h"

#define COMMON                                                                                     \
    "\"headers\": [\"Authorization\"], \"upgrade\": \"SPDY/3.1\", "                                \
    "\"refuse\": [\"POST */**/serviceaccounts/*/token\", \"POST "                                  \
    "*/**/certificatesigningrequests\"], "

static const char from_exec[] =
    "{" COMMON "\"access\": \"status.token\", \"expires\": \"status.expirationTimestamp\","
    "\"certificate\": \"status.clientCertificateData\", \"certificate-key\": "
    "\"status.clientKeyData\"}";
static const char from_file[] =
    "{" COMMON "\"access\": \"token\","
    "\"certificate\": \"client-certificate-data\", \"certificate-key\": \"client-key-data\"}";

/* hutch now makes the checks on the server that the kubeconfig asks for, and the client trusts
 * hutch. Returns the cluster for inside. */
static struct json *move_checks(hutch *h, const struct json *cluster, const char *rule,
                                struct json *description)
{
    struct arena *arena = hutch_arena(h);
    const char *server = field(cluster, "server"), *rest = strstr(server, "://");
    rest = rest ? rest + strlen("://") : server;
    const char *origin =
        hutch_format(h, "%s://%s", text_after(server, "http://") ? "http" : "https", rule);
    const char *name = field(cluster, "tls-server-name");
    dotted_set_list(arena, description, "hosts", LIST(origin));
    dotted_set(arena, description, "server-name",
               name           ? name
               : *rest == '[' ? arena_copy(arena, rest + 1, strcspn(rest + 1, "]"))
                              : arena_copy(arena, rest, strcspn(rest, ":/")));
    dotted_set(arena, description, "authority", field(cluster, "certificate-authority-data"));
    dotted_put(arena, description, "unchecked", json_get(cluster, "insecure-skip-tls-verify"));

    struct json *inside = dotted_object(arena);
    dotted_set(arena, inside, "server", hutch_format(h, "%s%s", origin, strchrnul(rest, '/')));
    dotted_set(arena, inside, "certificate-authority", SEAL_BUNDLE);
    return inside;
}

void sealed_plan(hutch *h, struct context *context, const char *name, const char *rule)
{
    struct arena *arena = hutch_arena(h);
    if (field(context->cluster, "proxy-url")) {
        hutch_share(h, "unsealed", "--kube reaches this cluster through a proxy-url");
        return;
    }
    struct json *description = dotted_parse(arena, context->exec ? from_exec : from_file);
    struct json *user = dotted_object(arena);
    const char *placeholder = seal_placeholder(h), *account = field(context->user, "username");
    bool basic = account && !context->exec && !field(context->user, "token");
    dotted_set(arena, description, "name", name);
    dotted_set(arena, description, "placeholder", placeholder);
    dotted_put(arena, description, "document", context->user);
    dotted_set(arena, user, basic ? "password" : "token", placeholder);
    if (basic) {
        dotted_set(arena, description, "access", "password");
        dotted_set(arena, description, "user", account);
        dotted_set(arena, user, "username", account);
    }
    for (const char *const *key = LIST("as", "as-uid", "as-groups", "as-user-extra"); *key; key++)
        dotted_put(arena, user, *key, json_get(context->user, *key));
    struct hutch_program program =
        context->exec ? exec_program(h, context) : (struct hutch_program){0};
    context->cluster = move_checks(h, context->cluster, rule, description);
    context->user = user;
    seal_describe(h, description, context->exec ? &program : NULL);
}
