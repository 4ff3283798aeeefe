#include "settings.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "helpers/cleanup.h"
#include "helpers/url.h"

static void append(struct json *parent, struct json *values)
{
    struct json **end = &parent->first;
    while (*end)
        end = &(*end)->next;
    *end = values;
}

struct json *settings_add(struct arena *arena, struct json *parent, const char *key,
                          enum json_type type)
{
    struct json *value = arena_alloc(arena, sizeof *value);
    *value = (struct json){.type = type, .key = key};
    append(parent, value);
    return value;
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
    struct json *member = settings_member(arena, object, key, JSON_STRING);
    member->text = text;
    member->spelling = NULL;
}

void settings_put_path(struct arena *arena, struct json *object, const char *path, const char *text)
{
    struct strings keys = text_split(arena, path, "/");
    for (size_t i = 0; i + 1 < keys.count; i++)
        object = settings_member(arena, object, keys.items[i], JSON_OBJECT);
    if (keys.count > 0)
        settings_put(arena, object, keys.items[keys.count - 1], text);
}

/* The YAML reader keeps each member of a doubled name, and the first counts. */
static void drop_doubles(struct json *object)
{
    for (struct json **link = &object->first; *link;) {
        if (json_get(object, (*link)->key) == *link)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

void settings_merge(struct json *object, struct json *stronger, bool repeated)
{
    if (!stronger || stronger->type != JSON_OBJECT)
        return;
    drop_doubles(stronger);
    for (struct json *member = stronger->first, *next; member; member = next) {
        next = member->next;
        struct json *old = json_get(object, member->key);
        member->next = old ? old->next : NULL;
        bool alike = old && old->type == member->type;
        if (!old) {
            append(object, member);
        } else if (alike && old->type == JSON_OBJECT && repeated) {
            append(old, member->first);
        } else if (alike && old->type == JSON_OBJECT) {
            settings_merge(old, member, false);
        } else {
            append(member, alike ? old->first : NULL);
            *old = *member;
        }
    }
}

/* A slash in a key would pass for a level. */
static const char *path_below(struct arena *arena, const char *path, const struct json *value)
{
    const char *key = value->key, *name = json_string(json_get(value, "@key"));
    if (!key)
        return path;
    if (name && json_get(value, "@value"))
        key = arena_printf(arena, "%s=%s", key, name);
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
        const char *below = path_below(&scratch, path, value);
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
                             struct buffer *out, struct scrub *scrub)
{
    bool web = strncasecmp(scheme, "http", strlen("http")) == 0;
    const char *start = mark + strlen("://"), *host = start;
    const char *user_end = memrchr(host, '@', strcspn(host, "/ \t\r\n"));
    /* The "git" of ssh://git@host is no secret, but a lone token in a web URL is. */
    if (user_end && (web || memchr(host, ':', (size_t)(user_end - host))))
        host = user_end + 1;
    const char *head = arena_copy(arena, scheme, (size_t)(start - scheme));
    const char *rest = arena_copy(arena, host, strcspn(host, "?#,| \t\r\n"));
    const char *url = arena_printf(arena, "%s%s", head, rest);
    const char *rule = web ? url_rule(arena, url, false) : NULL, *login = NULL;
    if (web && !rule)
        return NULL;
    if (rule)
        strings_add(arena, &scrub->rules, rule);
    if (rule && host != start && scrub->login)
        login =
            scrub->login(scrub->data, url, arena_copy(arena, start, (size_t)(user_end - start)));
    buffer_add_text(out, login ? arena_printf(arena, "%s%s@%s", head, login, rest) : url);
    return host + strcspn(host, ",| \t\r\n");
}

const char *settings_scrub(struct arena *arena, const char *text, struct scrub *scrub)
{
    auto_buffer struct buffer out = {0};
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *scheme = mark;
        while (scheme > text && isalpha((unsigned char)scheme[-1]))
            scheme--;
        buffer_add(&out, text, (size_t)(scheme - text));
        if (!(text = scrub_url(arena, scheme, mark, &out, scrub)))
            return NULL;
    }
    buffer_add_text(&out, text);
    return arena_copy(arena, out.bytes, out.size);
}
