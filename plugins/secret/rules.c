#include "rules.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "target.h"

enum { HOST_MAX = 253 };

bool origin_parse(struct arena *arena, const char *text, bool plain, struct origin *origin)
{
    char *host = text_in_case(arena, text, tolower), *colon = strchr(host, ':');
    uint64_t usual = plain ? HTTP_PORT : HTTPS_PORT, port = usual;
    if (colon) {
        *colon = '\0';
        if (!text_number(colon + 1, UINT16_MAX, &port) || port == 0)
            return false;
    }
    if (text_ends(host, "."))
        host[strlen(host) - 1] = '\0';
    size_t length = strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
    if (length == 0 || length > HOST_MAX || host[length] || host[0] == '.' ||
        host[length - 1] == '.' || strstr(host, ".."))
        return false;
    const char *authority =
        port == usual ? host : arena_printf(arena, "%s:%u", host, (unsigned)port);
    *origin =
        (struct origin){.host = host,
                        .authority = authority,
                        .text = plain ? arena_printf(arena, "http://%s", authority) : authority,
                        .port = (uint16_t)port,
                        .is_address = inet_pton(AF_INET, host, &(struct in_addr){0}) == 1,
                        .plain = plain};
    return true;
}

static const char *without_scheme(const char *text)
{
    if (strncasecmp(text, "https://", 8) == 0)
        return text + 8;
    return strncasecmp(text, "http://", 7) == 0 ? text + 7 : text;
}

const char *origin_pattern(struct arena *arena, const char *text)
{
    const char *rest = without_scheme(text);
    bool plain = rest == text + strlen("http://");
    rest = arena_copy(arena, rest, strcspn(rest, "/"));
    if (text_equal(rest, "*"))
        return rest;
    const char *domain = text_after(rest, "*.");
    struct origin origin;
    if (!origin_parse(arena, domain ? domain : rest, plain, &origin))
        return NULL;
    return domain ? arena_printf(arena, "*.%s", origin.text) : origin.text;
}

bool origin_matches(const char *pattern, const struct origin *origin)
{
    if (*pattern != '*')
        return text_equal(pattern, origin->text);
    return !pattern[1] || (!origin->plain && text_ends(origin->text, pattern + 1));
}

const char *rules_add(struct arena *arena, struct rules *rules, const char *text, bool wildcards)
{
    struct strings words = text_split(arena, text, " \t\r\n");
    const char *place = words.count > 1 ? words.items[words.count - 1] : "";
    const char *path = strchr(without_scheme(place), '/');
    if (!path)
        return "write it as 'METHOD HOST/PATH-GLOB', such as 'GET api.example.com/**'";
    words.items[--words.count] = NULL;
    const char *methods = text_in_case(arena, text_join(arena, words.items, ","), toupper);
    struct rule rule = {text_split(arena, methods, ","), origin_pattern(arena, place),
                        target_normalise(arena, path)};
    if (rule.methods.count == 0 || methods[strspn(methods, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-*,")])
        return "a method is a word such as GET, a list such as GET,HEAD, or *";
    if (strpbrk(path, "?#"))
        return "a rule is judged on the path alone; leave out the query";
    if (!rule.pattern)
        return "the path has a broken escape or a disguised \"..\"";
    if (!rule.host || (!wildcards && strpbrk(rule.host, "*/")))
        return "the host is one exact HTTPS host, as HOST or HOST:PORT";
    *ARENA_PUSH(arena, rules->items, rules->count) = rule;
    return NULL;
}

void rules_select(struct arena *arena, const struct rules *from, const struct origin *origin,
                  struct rules *into)
{
    for (size_t i = 0; i < from->count; i++)
        if (origin_matches(from->items[i].host, origin))
            *ARENA_PUSH(arena, into->items, into->count) = from->items[i];
}

static bool has_method(const struct rule *rule, const char *method)
{
    return list_has(rule->methods.items, method) || list_has(rule->methods.items, "*");
}

const struct rule *rules_find(const struct rules *rules, const char *method, const char *path)
{
    for (size_t i = 0; path && i < rules->count; i++)
        if (has_method(&rules->items[i], method) && target_matches(rules->items[i].pattern, path))
            return &rules->items[i];
    return NULL;
}

bool rules_may_cover(const struct rules *rules, const char *method, const char *path)
{
    for (size_t i = 0; i < rules->count; i++)
        if (has_method(&rules->items[i], method) && target_may_match(rules->items[i].pattern, path))
            return true;
    return false;
}
