#include "plan/judge.h"

#include "helpers/cleanup.h"
#include "helpers/path.h"

/* One file's limits. */
struct bound {
    struct strings never_mapped; /* real paths */
    bool bounds_hosts;
    struct rules hosts;
    const char *verdict;
};

#define EACH_BOUND(bound_, plan)                                                                   \
    for (const struct bound *bound_ = (plan)->bounds; bound_ && bound_->verdict; bound_++)

int judge_open(struct plan *plan)
{
    struct arena *arena = plan->arena;
    const char *const *homes = LIST(plan->places->home, plan->places->account_home);
    size_t count = 0;
    EACH_FILE (file, plan->ceiling) {
        const struct json *hosts = json_get(file->root, "only-hosts");
        struct bound *bound = ARENA_PUSH(arena, plan->bounds, count);
        bound->verdict = ceiling_verdict(plan->ceiling, file->path);
        bound->bounds_hosts = hosts;
        for (const char *const *text = json_strings(arena, hosts); *text; text++) {
            const char *why =
                rule_parse(arena, *text, ARENA_PUSH(arena, bound->hosts.all, bound->hosts.count));
            if (why)
                return fail_at(file, hosts->place, "\"%s\": %s", *text, why);
        }
        for (const char *const *text = json_strings(arena, json_get(file->root, "never-map"));
             *text; text++)
            for (const char *const *home = homes; *home; home++) {
                const char *path = path_real(arena, path_expand(arena, *text, *home, "/"));
                strings_add(arena, &bound->never_mapped, path);
                plan_share(plan, "never-map", path);
                plan_cover(plan, (struct requester){"organisation", RANK_WALL}, path, HUTCH_DENY);
            }
    }
    return 0;
}

const char *judge_path(const struct plan *plan, const char *real, bool whole)
{
    EACH_BOUND (bound, plan)
        for (const char *const *never = strings_list(&bound->never_mapped); *never; never++)
            if (path_within(real, *never) || (whole && path_within(*never, real)))
                return bound->verdict;
    return NULL;
}

const char *judge_mount(const struct plan *plan, const struct mount *mount)
{
    /* What a default holds is denied instead. */
    const char *verdict = judge_path(plan, mount->source, mount->requester.rank != RANK_DEFAULT);
    if (verdict || !plan->bounds || !mount->requester.cause.user)
        return verdict;
    int access = plan_access(plan, mount->source);
    bool writes =
        mount->kind == MOUNT_BIND && mount->flags & HUTCH_WRITE && access != HUTCH_WRITABLE;
    if (writes || access == HUTCH_HIDDEN || mount->flags & HUTCH_DEVICE)
        verdict = ceiling_on_option(plan->ceiling, "map");
    return verdict || !writes ? verdict : ceiling_on_option(plan->ceiling, "rw-map");
}

/* Cuts a rule down to what another allows too. False if that is nothing. */
static bool intersect(struct rule *rule, const struct rule *other)
{
    if (rule_covers(rule, other->host))
        rule->host = other->host;
    else if (!rule_covers(other, rule->host))
        return false;
    bool agree = rule->port == other->port, one_is_usual = !rule->port || !other->port;
    rule->port = rule->port ? rule->port : other->port;
    rule->needs_tls |= other->needs_tls;
    return agree || (one_is_usual && (rule->port == PORT_TLS || rule->port == PORT_HTTP));
}

static const char *narrow(struct arena *arena, const struct bound *bound, const struct rule *rule,
                          struct rules *permitted)
{
    while (bound && bound->verdict && !bound->bounds_hosts)
        bound++;
    if (!bound || !bound->verdict) {
        *ARENA_PUSH(arena, permitted->all, permitted->count) = *rule;
        return NULL;
    }
    size_t before = permitted->count;
    const char *verdict = bound->verdict;
    for (size_t i = 0; i < bound->hosts.count; i++) {
        struct rule part = *rule;
        if (intersect(&part, &bound->hosts.all[i]))
            verdict = narrow(arena, bound + 1, &part, permitted);
    }
    return permitted->count > before ? NULL : verdict;
}

const char *judge_rule(const struct plan *plan, struct arena *arena, const struct rule *rule,
                       struct rules *permitted)
{
    if (rule->action == RULE_DENY || text_equal(rule->host, ANY_HOST))
        return narrow(arena, NULL, rule, permitted);
    const char *verdict = rule->cause.user ? ceiling_on_option(plan->ceiling, "allow-host") : NULL;
    if (!verdict && rule->flags & HUTCH_PRIVATE && !rule->cause.enforced)
        verdict = ceiling_on_option(plan->ceiling, "allow-private-host");
    return verdict ? verdict : narrow(arena, plan->bounds, rule, permitted);
}

const char *judge_host(const struct plan *plan, const char *host, uint16_t port, uint32_t flags)
{
    auto_arena struct arena scratch = {0};
    struct rule rule = {RULE_ALLOW, flags, host, port, .cause.user = true};
    return judge_rule(plan, &scratch, &rule, &(struct rules){0});
}

/* Whether it only intercepts what is open without any user's wish. */
static bool opens_nothing(const struct rules *rules, const struct rule *rule)
{
    for (size_t i = 0; rule->action == RULE_INTERCEPT && i < rules->count; i++)
        if (!rules->all[i].cause.user &&
            rules_decide(&(struct rules){&rules->all[i], 1}, rule->host, rule->port).allowed)
            return true;
    return false;
}

static int object_to_rule(const struct plan *plan, const struct rule *rule, const char *verdict)
{
    struct cause cause = rule->cause;
    if (!cause.user && rule->flags & (HUTCH_DEFAULT | HUTCH_OPTIONAL))
        return 0;
    /* A bundled plugin that keeps some of its hosts is still of use. */
    for (size_t i = 0; !cause.user && i < plan->rules.count; i++)
        cause.typed &= plan->rules.all[i].plugin != rule->plugin;
    return ceiling_object(plan->ceiling, cause, verdict, "the host %s",
                          host_and_port(plan->arena, rule->host, rule->port));
}

const char *judge_port(const struct plan *plan, const struct port *port)
{
    struct rule rule = {RULE_ALLOW, HUTCH_EXACT, "localhost", port->host};
    return port->published ? NULL : narrow(plan->arena, plan->bounds, &rule, &(struct rules){0});
}

static int judge_ports(struct plan *plan)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->port_count; i++) {
        struct port port = plan->ports[i];
        const char *verdict = judge_port(plan, &port);
        if (!verdict)
            plan->ports[kept++] = port;
        else if (ceiling_object(plan->ceiling, port.cause, verdict, "the host localhost:%u",
                                port.host) < 0)
            return FAILED;
    }
    plan->port_count = kept;
    return 0;
}

int judge_network(struct plan *plan)
{
    if (!plan->bounds)
        return 0;
    EACH_BOUND (bound, plan)
        if (plan->network == NETWORK_HOST && bound->bounds_hosts)
            return ceiling_refuse(plan->ceiling, "enforced", bound->verdict, "--network");

    struct rules asked = plan->rules;
    const char **verdicts = arena_alloc(plan->arena, (asked.count + 1) * sizeof *verdicts);
    plan->rules = (struct rules){0};
    for (size_t i = 0; i < asked.count; i++) {
        struct rule rule = asked.all[i];
        bool follows = rule.cause.user && opens_nothing(&asked, &rule);
        rule.cause.user &= !follows;
        const char *found = judge_rule(plan, plan->arena, &rule, &plan->rules);
        verdicts[i] = follows && !rule.cause.typed ? NULL : found;
    }
    for (size_t i = 0; i < asked.count; i++)
        if (verdicts[i] && object_to_rule(plan, &asked.all[i], verdicts[i]) < 0)
            return FAILED;
    return judge_ports(plan);
}
