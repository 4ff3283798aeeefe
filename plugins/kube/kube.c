/* Gives the sandbox a kubeconfig with one context, and the way to its API server. */
#include "exec.h"
#include "helpers/url.h"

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
    struct context *context = arena_alloc(hutch_arena(h), sizeof *context);
    const char *problem = context_load(h, hutch_value(h, "kube"), context);
    if (!problem && context->exec)
        problem = exec_check(h, context);
    if (problem)
        return hutch_missing(h, "kube", "%s", problem);
    const char *rule = rule_of(h, context->cluster);
    if (!rule)
        return hutch_missing(h, "kube", "the address of the cluster \"%s\" is not an https URL",
                             context->cluster_name);
    h->data = context;
    hutch_allow_server(h, rule, HUTCH_EXACT);
    hutch_setenv(h, "KUBECONFIG", hutch_path(h, "~/.kube/config"), 0);
    hutch_tmpfs(h, hutch_path(h, "~/.kube"));
    return give_config(h, context);
}

static int32_t prepare(hutch *h)
{
    struct context *context = h->data;
    if (!context || !context->exec)
        return 0;
    const char *expiry = NULL, *problem = exec_fetch(h, context, &expiry);
    if (problem)
        return hutch_missing(h, "kube", "log in to the context \"%s\" on the host first: %s",
                             context->name, problem);
    if (expiry)
        hutch_say(h, HUTCH_NOTE, "--kube: the credential expires at %s", expiry);
    return give_config(h, context);
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare)
