#include "settings.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "helpers/cleanup.h"
#include "helpers/url.h"

const struct format *format_named(const char *name)
{
    static const struct format *const formats[] = {&format_env, &format_ini,  &format_toml,
                                                   &format_xml, &format_yaml, NULL};
    const struct format *const *format = formats;
    while (*format && !text_equal((*format)->name, name))
        format++;
    return *format;
}

struct json *settings_add(struct arena *arena, struct json *parent, const char *key,
                          enum json_type type)
{
    struct json **end = &parent->first;
    while (*end)
        end = &(*end)->next;
    *end = arena_alloc(arena, sizeof **end);
    **end = (struct json){.type = type, .key = key};
    return *end;
}

struct json *settings_member(struct arena *arena, struct json *object, const char *key,
                             enum json_type type)
{
    struct json *member = json_get(object, key);
    if (!member)
        return settings_add(arena, object, key, type);
    if (member->type != type)
        *member = (struct json){.type = type, .key = key, .next = member->next};
    return member;
}

void settings_put(struct arena *arena, struct json *object, const char *key, const char *text)
{
    settings_member(arena, object, key, JSON_STRING)->text = text;
}

/* A slash in a key would pass for a level. */
static const char *path_below(struct arena *arena, const char *path, const char *key)
{
    if (!key)
        return path;
    char *below = arena_printf(arena, "%s%s%s", path, *path ? "/" : "", key);
    for (char *at = below + strlen(below) - strlen(key); (at = strchr(at, '/'));)
        *at = '|';
    return below;
}

static void filter(struct json *parent, const char *path, settings_judge judge, void *data)
{
    for (struct json **link = &parent->first; *link;) {
        auto_arena struct arena scratch = {0};
        struct json *value = *link;
        const char *below = path_below(&scratch, path, value->key);
        filter(value, below, judge, data);
        if (value->first || (value->text && judge(below, value, data)))
            link = &value->next;
        else
            *link = value->next;
    }
}

void settings_filter(struct json *root, settings_judge judge, void *data)
{
    filter(root, "", judge, data);
}

/* Copies the URL whose scheme ends at `mark`, and returns what follows it; or NULL. Lists of URLs
 * are split by white space, "," or "|", and a password may hold the last two. */
static const char *scrub_url(struct arena *arena, const char *scheme, const char *mark,
                             struct buffer *out, struct strings *rules)
{
    bool web = strncasecmp(scheme, "http", strlen("http")) == 0;
    const char *host = mark + strlen("://");
    const char *user_end = memrchr(host, '@', strcspn(host, "/ \t\r\n"));
    /* The "git" of ssh://git@host is no secret, but a lone token in a web URL is. */
    if (user_end && (web || memchr(host, ':', (size_t)(user_end - host))))
        host = user_end + 1;
    size_t start = out->size;
    buffer_add(out, scheme, (size_t)(mark - scheme) + strlen("://"));
    buffer_add(out, host, strcspn(host, "?#,| \t\r\n"));
    const char *rule = web ? url_rule(arena, out->bytes + start, false) : NULL;
    if (web && !rule)
        return NULL;
    if (rule)
        strings_add(arena, rules, rule);
    return host + strcspn(host, ",| \t\r\n");
}

const char *settings_scrub(struct arena *arena, const char *text, struct strings *rules)
{
    auto_buffer struct buffer out = {0};
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *scheme = mark;
        while (scheme > text && isalpha((unsigned char)scheme[-1]))
            scheme--;
        buffer_add(&out, text, (size_t)(scheme - text));
        if (!(text = scrub_url(arena, scheme, mark, &out, rules)))
            return NULL;
    }
    buffer_add_text(&out, text);
    return arena_copy(arena, out.bytes, out.size);
}
