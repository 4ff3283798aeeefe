#include "common/dotted.h"

#include <string.h>

/* Where the member that the key's first name names is, or would be, linked. */
static struct json **link_of(struct json *object, const char *key)
{
    size_t length = strcspn(key, ".");
    struct json **link = &object->first;
    while (*link && !(strncmp((*link)->key, key, length) == 0 && !(*link)->key[length]))
        link = &(*link)->next;
    return link;
}

struct json *dotted_get(const struct json *root, const char *key)
{
    if (!key || !root || root->type != JSON_OBJECT)
        return NULL;
    struct json *member = *link_of((struct json *)root, key);
    const char *dot = strchr(key, '.');
    return dot ? dotted_get(member, dot + 1) : member;
}

const char *dotted_text(const struct json *root, const char *key)
{
    const struct json *value = dotted_get(root, key);
    bool scalar = value && (value->type == JSON_STRING || value->type == JSON_NUMBER);
    return scalar && *value->text ? value->text : NULL;
}

struct json *dotted_object(struct arena *arena)
{
    struct json *object = arena_alloc(arena, sizeof *object);
    object->type = JSON_OBJECT;
    return object;
}

void dotted_put(struct arena *arena, struct json *root, const char *key, const struct json *value)
{
    if (!key || !value)
        return;
    struct json **link = link_of(root, key);
    const char *dot = strchr(key, '.');
    if (!dot || !*link || (*link)->type != JSON_OBJECT) {
        struct json *member = dotted_object(arena);
        if (!dot)
            *member = *value;
        member->key = arena_copy(arena, key, strcspn(key, "."));
        member->next = *link ? (*link)->next : NULL;
        *link = member;
    }
    if (dot)
        dotted_put(arena, *link, dot + 1, value);
}

void dotted_set(struct arena *arena, struct json *root, const char *key, const char *text)
{
    if (text)
        dotted_put(arena, root, key,
                   &(struct json){.type = JSON_STRING, .text = text, .length = strlen(text)});
}

void dotted_set_number(struct arena *arena, struct json *root, const char *key, long long number)
{
    const char *text = arena_printf(arena, "%lld", number);
    dotted_put(arena, root, key,
               &(struct json){.type = JSON_NUMBER, .text = text, .length = strlen(text)});
}

void dotted_set_list(struct arena *arena, struct json *root, const char *key,
                     const char *const *list)
{
    struct json array = {.type = JSON_ARRAY}, **link = &array.first;
    for (const char *const *item = list; item && *item; item++, link = &(*link)->next) {
        *link = arena_alloc(arena, sizeof **link);
        **link = (struct json){.type = JSON_STRING, .text = *item, .length = strlen(*item)};
    }
    dotted_put(arena, root, key, list ? &array : NULL);
}

struct json *dotted_parse(struct arena *arena, const char *text)
{
    struct json *root =
        text ? json_parse(arena, text, strlen(text), &(struct json_error){0}) : NULL;
    return root && root->type == JSON_OBJECT ? root : NULL;
}

char *dotted_write(struct arena *arena, const struct json *value)
{
    auto_buffer struct buffer text = {0};
    json_write(&text, value, 0);
    return arena_strdup(arena, text.bytes);
}
