#include "sites.h"

#include <ctype.h>
#include <string.h>

#include "helpers/cleanup.h"

size_t variable_length(const char *text)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    return isdigit((unsigned char)*text) ? 0 : strspn(text, letters);
}

const char *credential_text(const struct credential *credential, const char *key)
{
    return dotted_text(credential->description, key);
}

static const char *add_rules(struct arena *arena, struct rules *rules, const struct json *list,
                             bool wildcards)
{
    for (const char *const *text = json_strings(arena, list); *text; text++) {
        const char *error = rules_add(arena, rules, *text, wildcards);
        if (error)
            return arena_printf(arena, "'%s': %s", *text, error);
    }
    return NULL;
}

static const char *read_description(struct arena *arena, struct credential *credential)
{
    const struct json *root = credential->description;
    for (const char *const *host = json_strings(arena, json_get(root, "hosts")); *host; host++) {
        const char *pattern = origin_pattern(arena, *host);
        if (!pattern || text_equal(pattern, "*"))
            return "\"hosts\" takes HOST, HOST:PORT, *.DOMAIN or a URL without a user";
        strings_add(arena, &credential->hosts, pattern);
    }
    if (credential->hosts.count == 0)
        return "it needs \"hosts\"";
    credential->headers = json_strings(arena, json_get(root, "headers"));
    credential->parameters = json_strings(arena, json_get(root, "parameters"));
    const char *url = dotted_text(root, "token-url");
    const char *errors[] = {
        url ? rules_add(arena, &credential->token_url, arena_printf(arena, "* %s", url), true)
            : NULL,
        add_rules(arena, &credential->anonymous, json_get(root, "anonymous"), true),
        add_rules(arena, &credential->only, json_get(root, "only"), true),
        add_rules(arena, &credential->refused, json_get(root, "refuse"), true),
        add_rules(arena, &credential->exchanges, json_get(root, "exchanges"), true)};
    for (size_t i = 0; i < COUNT(errors); i++)
        if (errors[i])
            return errors[i];
    return NULL;
}

const char *sites_add_credential(struct arena *arena, struct sites *sites, struct json *description)
{
    struct credential credential = {.index = sites->count,
                                    .name = dotted_text(description, "name"),
                                    .description = description,
                                    .anywhere = json_true(json_get(description, "anywhere")),
                                    .signs = json_get(description, "key-id-placeholder")};
    if (!credential.name)
        return "a credential is a JSON object with a \"name\"";
    const char *error = read_description(arena, &credential);
    if (error)
        return arena_printf(arena, "the credential \"%s\": %s", credential.name, error);
    *ARENA_PUSH(arena, sites->credentials, sites->count) = credential;
    return NULL;
}

/* Adds the hosts of each NAME=HOSTS with that name. The errors never quote the option, in which
 * people put the value by mistake. */
static const char *add_secret(struct arena *arena, struct sites *sites, const char *name,
                              const char *const *secrets)
{
    struct strings hosts = {0};
    for (; *secrets; secrets++) {
        const char *rest = text_after(text_trim(arena, *secrets), name);
        if (!rest || (*rest && !strchr(" =", *rest)))
            continue;
        struct strings named = text_split(arena, text_after(rest + strspn(rest, " "), "="), ", \t");
        if (named.count == 0)
            return "--secret takes a variable's name and its hosts, as in API_KEY=api.example.com";
        for (size_t i = 0; i < named.count; i++) {
            const char *host = named.items[i];
            host += strncasecmp(host, "https://", 8) == 0 ? 8 : 0;
            host = arena_copy(arena, host, strlen(host) - text_ends(host, "/"));
            if (!strpbrk(host, ".:") || !origin_parse(arena, host, false, &(struct origin){0}))
                return arena_printf(arena,
                                    "--secret %s: after \"=\" come exact HTTPS hosts, such as "
                                    "api.example.com or intranet:443; no value, wildcard or path",
                                    name);
            strings_add(arena, &hosts, host);
        }
    }
    struct json *description = dotted_object(arena);
    dotted_set(arena, description, "name", name);
    dotted_set(arena, description, "variable", name);
    dotted_set_list(arena, description, "hosts", hosts.items);
    dotted_put(arena, description, "anywhere", &(struct json){JSON_BOOLEAN, .text = "true"});
    return sites_add_credential(arena, sites, description);
}

const char *sites_add_secrets(struct arena *arena, struct sites *sites, const char *const *secrets)
{
    struct strings names = {0};
    for (const char *const *secret = secrets; *secret; secret++) {
        const char *text = text_trim(arena, *secret);
        size_t length = variable_length(text);
        if (length == 0 || !text[length] || !strchr(" =", text[length]))
            return "--secret takes a variable's name and its hosts, as in API_KEY=api.example.com";
        const char *name = arena_copy(arena, text, length);
        const char *error =
            list_has(names.items, name) ? NULL : add_secret(arena, sites, name, secrets);
        if (error)
            return error;
        strings_add(arena, &names, name);
    }
    return NULL;
}

const char *sites_add_rules(struct arena *arena, struct sites *sites, const struct json *settings)
{
    sites->sealed = json_true(json_get(settings, "sealed"));
    sites->contact = dotted_text(settings, "contact");
    const char *const *forbidden = json_strings(arena, json_get(settings, "forbidden"));
    sites->rules_forbidden = list_has(forbidden, "allow-http");
    sites->hosts_forbidden = list_has(forbidden, "allow-host");
    const char *error = add_rules(arena, &sites->allowed, json_get(settings, "allowed"), false);
    if (error ||
        (error = add_rules(arena, &sites->enforced, json_get(settings, "enforced"), false)))
        return arena_printf(arena, "--allow-http %s", error);
    error = add_rules(arena, &sites->anonymous, json_get(settings, "anonymous"), true);
    if (error ||
        (error = add_rules(arena, &sites->exchanges, json_get(settings, "exchanges"), true)))
        return arena_printf(arena, "--seal: the rule %s", error);
    return NULL;
}

static bool is_bound(const struct credential *credential, const struct origin *origin)
{
    for (size_t i = 0; i < credential->hosts.count; i++)
        if (origin_matches(credential->hosts.items[i], origin))
            return true;
    return false;
}

/* In a description, "*" stands for the credential's own hosts. */
static void select_rules(struct arena *arena, const struct rules *from, bool bound,
                         const struct origin *origin, struct rules *into)
{
    for (size_t i = 0; i < from->count; i++)
        if (bound || !text_equal(from->items[i].host, "*"))
            rules_select(arena, &(struct rules){&from->items[i], 1}, origin, into);
}

struct site site_at(struct arena *arena, const struct sites *sites, const struct origin *origin)
{
    struct site site = {.origin = *origin, .sealed = sites->sealed};
    bool described = false;
    for (size_t i = 0; i < sites->count; i++) {
        const struct credential *credential = &sites->credentials[i];
        bool bound = is_bound(credential, origin);
        described |= bound && !credential->anywhere;
        if (bound)
            *ARENA_PUSH(arena, site.credentials, site.count) = credential;
        if (credential->token_url.count &&
            origin_matches(credential->token_url.items->host, origin))
            *ARENA_PUSH(arena, site.logins, site.login_count) = credential;
        select_rules(arena, &credential->anonymous, bound, origin, &site.anonymous);
        select_rules(arena, &credential->refused, bound, origin, &site.refused);
        select_rules(arena, &credential->exchanges, bound, origin, &site.exchanges);
    }
    rules_select(arena, &sites->allowed, origin, &site.allowed);
    rules_select(arena, &sites->enforced, origin, &site.enforced);
    if (site.allowed.count == 0)
        site.allowed = site.enforced;
    const char *advice =
        arena_printf(arena, "your organisation's policy decides on %s; ask %s", origin->authority,
                     sites->contact ? sites->contact : "its administrator");
    site.policy_advice = sites->rules_forbidden || site.enforced.count > 0 ? advice : NULL;
    site.host_advice = sites->hosts_forbidden
                           ? advice
                           : arena_printf(arena, "name it with --allow-host %s", origin->authority);
    if (!described) {
        rules_select(arena, &sites->anonymous, origin, &site.anonymous);
        rules_select(arena, &sites->exchanges, origin, &site.exchanges);
    }
    return site;
}

bool site_is(const struct site *site, const char *authority)
{
    auto_arena struct arena scratch = {0};
    struct origin named;
    return origin_parse(&scratch, authority, site->origin.plain, &named) &&
           text_equal(named.authority, site->origin.authority);
}
