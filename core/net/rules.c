#include "net/rules.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <hutch/plugin.h>
#include <string.h>

#include "helpers/text.h"

enum { LABEL_MAX = 63 };

bool host_normalise(char *name)
{
    size_t length = strlen(name), label = 0;
    if (length > 0 && name[length - 1] == '.')
        name[--length] = '\0';
    for (char *at = name; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
        if (*at == '.' ? label == 0 : !isalnum((unsigned char)*at) && *at != '-' && *at != '_')
            return false;
        label = *at == '.' ? 0 : label + 1;
        if (label > LABEL_MAX)
            return false;
    }
    /* The host's resolver would take 0x7f.1 for an address. */
    return label > 0 && length <= HOST_MAX && strspn(name + length - label, "0123456789") < label &&
           !inet_aton(name, &(struct in_addr){0});
}

char *host_and_port(struct arena *arena, const char *host, uint16_t port)
{
    if (!port)
        return arena_strdup(arena, host);
    return arena_printf(arena, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

const char *rule_parse(struct arena *arena, const char *text, struct rule *rule)
{
    if (strchr(text, '/'))
        return "give HOST or HOST:PORT, not a URL or a range";
    if (strchr(text, '*'))
        return "there are no wildcards; a host includes its subdomains";
    if (strchr(text, ','))
        return "a comma separates nothing; give each host by itself";
    char *host = arena_strdup(arena, text), *colon = strrchr(host, ':');
    uint64_t port = 0;
    if (colon && (colon == strchr(host, ':') || (host[0] == '[' && colon[-1] == ']'))) {
        if (!text_number(colon + 1, UINT16_MAX, &port) || port == 0)
            return "the port must be a number from 1 to 65535";
        *colon = '\0';
    }
    if (host[0] == '[' && text_ends(host, "]") && strchr(host, ':'))
        host = arena_copy(arena, host + 1, strlen(host) - 2);

    char spelling[INET6_ADDRSTRLEN];
    rule->literal = address_parse(host, &rule->address);
    if (!rule->literal && !host_normalise(host))
        return "that is no host name (write an international one in its xn-- form)";
    rule->host = rule->literal ? arena_strdup(arena, address_text(&rule->address, spelling)) : host;
    rule->port = (uint16_t)port;
    rule->needs_tls = port == 0;
    return NULL;
}

bool rule_covers(const struct rule *rule, const char *host)
{
    if (!text_ends(host, rule->host))
        return false;
    size_t extra = strlen(host) - strlen(rule->host);
    return extra == 0 || (!rule->literal && !(rule->flags & HUTCH_EXACT) && host[extra - 1] == '.');
}

struct decision rules_decide(const struct rules *rules, const char *host, uint16_t port)
{
    struct decision decision = {.check_sni = port == PORT_TLS};
    struct plugin *catcher = NULL;
    bool chosen = false;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->all[i];
        if (rule->host[0] == ANY_HOST[0])
            catcher = rule->plugin;
        if (!rule_covers(rule, host))
            continue;
        if (rule->action == RULE_DENY) {
            if (!rule->port || rule->port == port)
                return (struct decision){.denied = true};
        } else if (!port ||
                   (rule->port ? rule->port == port : port == PORT_TLS || port == PORT_HTTP)) {
            decision.allowed = true;
            chosen |= rule->chosen;
            decision.private |= (rule->flags & HUTCH_PRIVATE) != 0;
            decision.check_sni &= rule->needs_tls;
            decision.interceptor =
                rule->action == RULE_INTERCEPT ? rule->plugin : decision.interceptor;
        }
    }
    if (decision.allowed && !decision.interceptor && !chosen)
        decision.interceptor = catcher;
    return decision;
}
