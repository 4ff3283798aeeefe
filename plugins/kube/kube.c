/* Gives the sandbox a kubeconfig with one context, and the way to its API server. */
#include "common/dotted.h"
#include "common/refill.h"
#include "common/renewal.h"
#include "common/seal.h"
#include "exec.h"
#include "helpers/url.h"
#include "sealed.h"

/* What a credential program prints goes into files, which kubectl reads again as they change. */
static const struct {
    const char *printed, *setting, *inline_setting, *path;
} parts[] = {
    {"status.token", "tokenFile", "token", "~/.kube/token"},
    {"status.clientKeyData", "client-key", "client-key-data", "~/.kube/client.key"},
    {"status.clientCertificateData", "client-certificate", "client-certificate-data",
     "~/.kube/client.crt"},
};

struct kube {
    struct context context;
    struct renewal renewal;
    int files[COUNT(parts)];
};

static int32_t give_config(hutch *h, const struct context *context)
{
    auto_buffer struct buffer config = {0};
    context_write(context, &config);
    return hutch_text_file(h, hutch_path(h, "~/.kube/config"), config.bytes, HUTCH_WRITE);
}

/* The port is spelt where the client names another host in its TLS hello, or talks to a proxy. */
static const char *rule_of(hutch *h, const struct json *cluster)
{
    const char *proxy = field(cluster, "proxy-url");
    return url_rule(hutch_arena(h), proxy ? proxy : field(cluster, "server"),
                    proxy || field(cluster, "tls-server-name"));
}

static int32_t plan(hutch *h)
{
    struct kube *kube = arena_alloc(hutch_arena(h), sizeof *kube);
    struct context *context = &kube->context;
    hutch_share(h, "sealed", "kube");
    const char *problem = context_load(h, hutch_value(h, "kube"), context);
    if (!problem && context->exec)
        problem = exec_check(h, context);
    if (problem)
        return hutch_missing(h, "kube", "%s", problem);
    const char *rule = rule_of(h, context->cluster);
    if (!rule)
        return hutch_missing(h, "kube", "the address of the cluster \"%s\" is not an https URL",
                             context->cluster_name);
    h->data = kube;
    kube->renewal = (struct renewal){
        hutch_format(h, "the Kubernetes context \"%s\"", context->name), .data = kube};
    if (context->exec)
        kube->renewal.program = exec_program(h, context);
    hutch_allow_server(h, rule, HUTCH_EXACT);
    hutch_setenv(h, "KUBECONFIG", hutch_path(h, "~/.kube/config"), 0);
    hutch_tmpfs(h, hutch_path(h, "~/.kube"));
    if (hutch_enabled(h, "seal")) {
        sealed_plan(h, context, kube->renewal.name, rule);
    } else {
        seal_list_readable(h, kube->renewal.name);
        for (size_t i = 0; context->exec && i < COUNT(parts); i++)
            hutch_text_file(h, hutch_path(h, parts[i].path), "", HUTCH_WRITE);
    }
    return give_config(h, context);
}

static const char *check_reply(hutch *h, const struct renewal *renewal, const struct json *reply)
{
    if (dotted_text(reply, parts[0].printed) ||
        (dotted_text(reply, parts[1].printed) && dotted_text(reply, parts[2].printed)))
        return NULL;
    return hutch_format(h, "%s printed no token or certificate", renewal->program.argv[0]);
}

static const char *take_renewed(hutch *h, struct renewal *renewal)
{
    auto_arena struct arena scratch = {0};
    const struct kube *kube = renewal->data;
    const struct json *reply = dotted_parse(&scratch, renewal->output);
    const char *problem = check_reply(h, renewal, reply);
    for (size_t i = 0; !problem && i < COUNT(parts); i++) {
        const char *text = dotted_text(reply, parts[i].printed);
        int result = text ? refill(kube->files[i], text) : 0;
        if (result < 0)
            problem = hutch_format(h, "write %s: %s", parts[i].path, strerror(-result));
    }
    if (!problem)
        renewal->expires = renewal_time(dotted_text(reply, "status.expirationTimestamp"));
    return problem;
}

static int32_t prepare(hutch *h)
{
    struct kube *kube = h->data;
    if (!kube || !kube->context.exec)
        return 0;
    struct json *reply = NULL, *user = kube->context.user;
    const char *problem = hutch_fetch_login(h, kube->renewal.program, &reply);
    if (hutch_enabled(h, "seal"))
        seal_offer(h, kube->renewal.name, reply);
    if (problem || (problem = check_reply(h, &kube->renewal, reply)))
        return hutch_missing(h, "kube", "log in to the context \"%s\" on the host first: %s",
                             kube->context.name, problem);
    if (hutch_enabled(h, "seal"))
        return 0;
    for (size_t i = 0; i < COUNT(parts); i++) {
        const char *text = dotted_text(reply, parts[i].printed),
                   *path = hutch_path(h, parts[i].path);
        if (!text)
            continue;
        hutch_text_file(h, path, text, HUTCH_WRITE);
        dotted_set(hutch_arena(h), user, parts[i].setting, path);
        if (json_get(user, parts[i].inline_setting))
            dotted_set(hutch_arena(h), user, parts[i].inline_setting, "");
    }
    kube->renewal.take = take_renewed;
    kube->renewal.expires = renewal_time(dotted_text(reply, "status.expirationTimestamp"));
    return give_config(h, &kube->context);
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    (void)json;
    struct kube *kube = h->data;
    if (!kube || !kube->renewal.expires || !text_equal(type, "started"))
        return 0;
    for (size_t i = 0; i < COUNT(parts); i++)
        if ((kube->files[i] = refill_open(h, hutch_path(h, parts[i].path))) < 0)
            return 0;
    renewal_start(h, &kube->renewal);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .event = event)
