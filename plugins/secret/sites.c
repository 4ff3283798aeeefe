#include "sites.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "target.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum { HTTPS_PORT = 443, HOST_MAX = 253 };

size_t variable_length(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, UPPER LOWER DIGITS "_");
}

static char *in_case(struct arena *arena, const char *text, int (*convert)(int))
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++)
        *at = (char)convert((unsigned char)*at);
    return copy;
}

static bool parse_authority(struct arena *arena, const char *text, struct site *site)
{
    char *host = in_case(arena, text, tolower), *colon = strchr(host, ':');
    uint64_t port = HTTPS_PORT;
    if (colon) {
        *colon = '\0';
        if (!text_number(colon + 1, UINT16_MAX, &port) || port == 0)
            return false;
    }
    if (text_ends(host, "."))
        host[strlen(host) - 1] = '\0';
    size_t length = strspn(host, LOWER DIGITS "-_.");
    if (length == 0 || length > HOST_MAX || host[length] || host[0] == '.' ||
        host[length - 1] == '.' || strstr(host, ".."))
        return false;
    *site = (struct site){
        .host = host,
        .authority = port == HTTPS_PORT ? host : arena_printf(arena, "%s:%u", host, (unsigned)port),
        .port = (uint16_t)port,
        .is_address = inet_pton(AF_INET, host, &(struct in_addr){0}) == 1};
    return true;
}

bool site_is(const struct site *site, const char *authority)
{
    auto_arena struct arena scratch = {0};
    struct site named;
    return parse_authority(&scratch, authority, &named) &&
           text_equal(named.authority, site->authority);
}

/* NULL if the text names no host. The result moves when another site is added. */
static struct site *site_for(struct arena *arena, struct sites *sites, const char *authority)
{
    struct site named;
    if (!parse_authority(arena, authority, &named))
        return NULL;
    for (size_t i = 0; i < sites->count; i++)
        if (text_equal(sites->items[i].authority, named.authority))
            return &sites->items[i];
    struct site *site = ARENA_PUSH(arena, sites->items, sites->count);
    *site = named;
    return site;
}

static struct secret *secret_for(struct arena *arena, struct sites *sites, const char *name)
{
    for (size_t i = 0; i < sites->secret_count; i++)
        if (text_equal(sites->secrets[i]->name, name))
            return sites->secrets[i];
    struct secret *secret = arena_alloc(arena, sizeof *secret);
    secret->name = name;
    return *ARENA_PUSH(arena, sites->secrets, sites->secret_count) = secret;
}

static void bind_secret(struct arena *arena, struct site *site, struct secret *secret)
{
    for (size_t i = 0; i < site->secret_count; i++)
        if (site->secrets[i] == secret)
            return;
    *ARENA_PUSH(arena, site->secrets, site->secret_count) = secret;
}

static const char *without_scheme(const char *text)
{
    return strncasecmp(text, "https://", 8) == 0 ? text + 8 : text;
}

/* The errors never quote the option, in which people put the value by mistake. */
static const char *add_secret(struct arena *arena, struct sites *sites, const char *text)
{
    size_t length = variable_length(text);
    const char *rest = text_after(text + length + strspn(text + length, " "), "=");
    struct strings hosts = text_split(arena, rest, ", \t");
    if (length == 0 || hosts.count == 0)
        return "--secret takes a variable's name and its hosts, as in API_KEY=api.example.com";
    struct secret *secret = secret_for(arena, sites, arena_copy(arena, text, length));
    for (size_t i = 0; i < hosts.count; i++) {
        const char *host = without_scheme(hosts.items[i]);
        host = arena_copy(arena, host, strlen(host) - text_ends(host, "/"));
        struct site *site = strpbrk(host, ".:") ? site_for(arena, sites, host) : NULL;
        if (!site)
            return arena_printf(arena,
                                "--secret %s: after \"=\" come exact HTTPS hosts, such as "
                                "api.example.com or intranet:443; no value, wildcard or path",
                                secret->name);
        bind_secret(arena, site, secret);
    }
    return NULL;
}

static const char *add_rule(struct arena *arena, struct sites *sites, const char *text)
{
    const char *space = strrchr(text, ' ');
    const char *place = without_scheme(space ? space + 1 : ""), *path = strchr(place, '/');
    if (!space || !path)
        return "write it as 'METHOD HOST/PATH-GLOB', such as 'GET api.example.com/**'";
    const char *methods = in_case(arena, arena_copy(arena, text, (size_t)(space - text)), toupper);
    struct rule rule = {text_split(arena, methods, ", "), target_normalise(arena, path)};
    if (rule.methods.count == 0 || methods[strspn(methods, UPPER "-*, ")])
        return "a method is a word such as GET, a list such as GET,HEAD, or *";
    if (strpbrk(path, "?#"))
        return "a rule is judged on the path alone; leave out the query";
    if (!rule.pattern)
        return "the path has a broken escape or a disguised \"..\"";
    struct site *site = site_for(arena, sites, arena_copy(arena, place, (size_t)(path - place)));
    if (!site)
        return "the host is one exact HTTPS host, as HOST or HOST:PORT";
    *ARENA_PUSH(arena, site->rules, site->rule_count) = rule;
    return NULL;
}

const char *sites_parse(struct arena *arena, const char *const *secrets, const char *const *rules,
                        struct sites *sites)
{
    for (; *secrets; secrets++) {
        const char *error = add_secret(arena, sites, text_trim(arena, *secrets));
        if (error)
            return error;
    }
    for (; *rules; rules++) {
        struct strings words = text_split(arena, *rules, " \t\r\n");
        const char *error = add_rule(arena, sites, text_join(arena, words.items, " "));
        if (error)
            return arena_printf(arena, "--allow-http '%s': %s", *rules, error);
    }
    return NULL;
}
