#include "grants.h"

struct planner {
    hutch *h;
    struct origins *origins;
    struct strings asked; /* "SOURCE HOST" */
};

/* The organisation's policy may stop one source's wish for a host, and leave another's. */
static int32_t intercept(struct planner *planner, int32_t source, const struct origin *origin)
{
    hutch *h = planner->h;
    struct origins *origins = planner->origins;
    size_t i = 0;
    while (i < origins->count && !text_equal(origins->items[i].text, origin->text))
        i++;
    if (i == origins->count)
        *ARENA_PUSH(hutch_arena(h), origins->items, origins->count) = *origin;
    const char *wish = hutch_format(h, "%d %s", source, origin->text);
    if (list_has(planner->asked.items, wish))
        return 0;
    strings_add(hutch_arena(h), &planner->asked, wish);
    return hutch_intercept(h, origin->is_address
                                  ? hutch_format(h, "%s:%u", origin->host, origin->port)
                                  : origin->authority);
}

static struct origin origin_of(hutch *h, const char *host)
{
    struct origin origin = {0};
    origin_parse(hutch_arena(h), host, false, &origin);
    return origin;
}

static int32_t open_secret(struct planner *planner, const char *text)
{
    hutch *h = planner->h;
    struct sites alone = {0};
    int32_t source = hutch_on_behalf(h, "secret", text), result = 0;
    sites_add_secrets(hutch_arena(h), &alone, LIST(text));
    for (const char *const *host = alone.credentials->hosts.items; *host && result == 0; host++) {
        struct origin origin = origin_of(h, *host);
        result = intercept(planner, source, &origin);
    }
    return result;
}

static bool is_wider(const struct rule *rule, const struct rules *enforced)
{
    for (size_t i = 0; enforced->count && i < rule->methods.count; i++)
        if (!rules_find(enforced, rule->methods.items[i], rule->pattern))
            return true;
    return false;
}

/* A wider rule stays, since it may narrow as well; a request must pass the enforced ones too. */
static int32_t open_rule(struct planner *planner, const struct sites *sites, const char *text)
{
    hutch *h = planner->h;
    struct rules alone = {0}, enforced = {0};
    int32_t source = hutch_on_behalf(h, "allow-http", text);
    rules_add(hutch_arena(h), &alone, text, false);
    struct origin origin = origin_of(h, alone.items->host);
    rules_select(hutch_arena(h), &sites->enforced, &origin, &enforced);
    if (source == HUTCH_FROM_ORGANISATION)
        hutch_imply(h, "deny-host", hutch_format(h, "%s:%d", origin.host, HTTP_PORT), 0);
    else if (source != HUTCH_FROM_PLUGIN && is_wider(alone.items, &enforced) &&
             hutch_overruled(h, "allow-http",
                             hutch_format(h, "what '%s' adds to the enforced rules", text)) < 0)
        return -ECANCELED;
    return intercept(planner, source, &origin);
}

int32_t grants_plan(hutch *h, struct sites *sites, struct json *settings, struct origins *origins)
{
    struct arena *arena = hutch_arena(h);
    const char *const *secrets = hutch_option(h, "secret"), *const * text;
    const char *const *rules = hutch_option(h, "allow-http");
    struct strings allowed = {0}, enforced = {0};
    for (text = rules; *text; text++) {
        bool binds = hutch_on_behalf(h, "allow-http", *text) == HUTCH_FROM_ORGANISATION;
        strings_add(arena, binds ? &enforced : &allowed, *text);
    }
    dotted_set_list(arena, settings, "allowed", strings_list(&allowed));
    dotted_set_list(arena, settings, "enforced", strings_list(&enforced));
    const char *error = sites_add_secrets(arena, sites, secrets);
    if (error || (error = sites_add_rules(arena, sites, settings)))
        return hutch_fail(h, "%s", error);

    struct planner planner = {h, origins};
    int32_t result = 0;
    for (text = secrets; *text && result == 0; text++)
        result = open_secret(&planner, *text);
    for (text = rules; *text && result == 0; text++)
        result = open_rule(&planner, sites, *text);
    return result;
}
