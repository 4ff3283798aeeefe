#include "changes.h"

#include <fnmatch.h>
#include <string.h>

static bool is_object(const struct json *value)
{
    return value && value->type == JSON_OBJECT;
}

/* Starts at *next, where two trees with their keys in one order always have it. */
static const struct json *find(const struct json *object, const char *key, const struct json **next)
{
    const struct json *member =
        *next && text_equal((*next)->key, key) ? *next : json_get(object, key);
    if (member)
        *next = member->next;
    return member;
}

bool values_equal(const struct json *a, const struct json *b)
{
    if (!a || !b || a->type != b->type)
        return a == b;
    if (a->type != JSON_ARRAY && a->type != JSON_OBJECT)
        return a->type == JSON_NULL ||
               (a->length == b->length && memcmp(a->text, b->text, a->length) == 0);
    const struct json *next = b->first, *item = a->first, *other = b->first;
    for (; item && other; item = item->next, other = other->next)
        if (!values_equal(item, item->key ? find(b, item->key, &next) : other))
            return false;
    return !item && !other;
}

void changes_add(struct arena *arena, struct changes *list, const struct change *change)
{
    *ARENA_PUSH(arena, list->items, list->count) = *change;
}

struct walk {
    struct arena *arena;
    struct changes found;
    const char *keys[JSON_DEPTH_MAX + 1];
};

static bool record(struct walk *walk, size_t depth, const struct json *before,
                   const struct json *after)
{
    struct change change = {.before = before, .after = after};
    for (size_t i = 0; i < depth; i++)
        strings_add(walk->arena, &change.path, walk->keys[i]);
    changes_add(walk->arena, &walk->found, &change);
    return walk->found.count <= CHANGES_MAX;
}

static bool compare(struct walk *walk, size_t depth, const struct json *before,
                    const struct json *after)
{
    /* A new object is taken apart too, as the host may have made one of the same name. */
    if (!is_object(after) || (before ? !is_object(before) : !after->first))
        return values_equal(before, after) || record(walk, depth, before, after);

    const struct json *next = json_first(before);
    JSON_EACH (member, after) {
        walk->keys[depth] = member->key;
        if (!compare(walk, depth + 1, find(before, member->key, &next), member))
            return false;
    }
    next = after->first;
    JSON_EACH (member, before) {
        walk->keys[depth] = member->key;
        if (!find(after, member->key, &next) && !record(walk, depth + 1, member, NULL))
            return false;
    }
    return true;
}

bool changes_find(struct arena *arena, const struct json *before, const struct json *after,
                  struct changes *found)
{
    struct walk walk = {.arena = arena};
    if (!compare(&walk, 0, before, after))
        return false;
    *found = walk.found;
    return true;
}

struct json *value_copy(struct arena *arena, const struct json *value)
{
    struct json *copy = arena_alloc(arena, sizeof *copy), **end = &copy->first;
    *copy = *value;
    copy->next = NULL;
    JSON_EACH (item, value) {
        *end = value_copy(arena, item);
        end = &(*end)->next;
    }
    return copy;
}

bool change_apply(struct arena *arena, struct json *tree, const struct change *change)
{
    for (const char *const *key = change->path.items; is_object(tree); key++) {
        struct json **slot = &tree->first;
        while (*slot && !text_equal((*slot)->key, *key))
            slot = &(*slot)->next;
        if (!key[1]) {
            if (!values_equal(*slot, change->before))
                return false;
            struct json *rest = *slot ? (*slot)->next : NULL;
            *slot = change->after ? value_copy(arena, change->after) : rest;
            if (change->after) {
                (*slot)->key = *key;
                (*slot)->next = rest;
            }
            return true;
        }
        if (!*slot && !change->before)
            *slot = value_copy(arena, &(struct json){.type = JSON_OBJECT, .key = *key});
        tree = *slot;
    }
    return false;
}

/* How many keys the longest fitting pattern has, or 0. With `within`, a pattern also fits when it
 * names something inside the changed value. */
static size_t match(const struct json *patterns, const struct strings *path, bool within)
{
    auto_arena struct arena scratch = {0};
    size_t longest = 0;
    for (const char *const *text = json_strings(&scratch, patterns); *text; text++) {
        struct strings pattern = text_split(&scratch, *text, ".");
        size_t i = 0;
        while (i < pattern.count && i < path->count &&
               fnmatch(pattern.items[i], path->items[i], 0) == 0)
            i++;
        if ((i == pattern.count || (within && i == path->count)) && i > longest)
            longest = i;
    }
    return longest;
}

bool change_matches(const struct json *patterns, const struct change *change, bool exactly)
{
    size_t length = match(patterns, &change->path, !exactly);
    return exactly ? length == change->path.count : length > 0;
}

const struct json *change_target(const struct json *tree, const struct change *change)
{
    for (size_t i = 0; i < change->path.count; i++)
        tree = json_get(tree, change->path.items[i]);
    return tree;
}

static const char *spell(struct arena *arena, const struct strings *path, size_t count)
{
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key = path->items[i];
        buffer_printf(&text, strpbrk(key, "./ ") ? "%s\"%.200s\"" : "%s%.200s", i ? "." : "", key);
    }
    return arena_strdup(arena, buffer_text(&text));
}

enum verdict change_judge(struct arena *arena, const struct json *rules,
                          const struct change *change, const char **key)
{
    size_t dangerous = match(json_get(rules, "dangerous"), &change->path, true);
    *key = spell(arena, &change->path, dangerous ? dangerous : change->path.count);
    /* Agents write out their defaults, such as "mcpServers": {}, and drop them again. */
    const struct json *lone = !change->before ? change->after
                              : change->after ? NULL
                                              : change->before;
    bool empty = lone && !lone->first && (is_object(lone) || lone->type == JSON_ARRAY);
    if (dangerous)
        return empty ? CHANGE_UNLISTED : CHANGE_DANGEROUS;
    return match(json_get(rules, "harmless"), &change->path, false) ? CHANGE_HARMLESS
                                                                    : CHANGE_UNLISTED;
}

static void write_member(struct buffer *out, const char *key, const struct json *value)
{
    if (!value)
        return;
    buffer_printf(out, ",\"%s\":", key);
    json_write(out, value, 0);
}

void changes_write(struct buffer *out, const struct changes *list)
{
    buffer_add_text(out, "[");
    for (size_t i = 0; i < list->count; i++) {
        buffer_printf(out, "%s\n{\"path\":", i ? "," : "");
        buffer_add_json_list(out, list->items[i].path.items);
        write_member(out, "before", list->items[i].before);
        write_member(out, "after", list->items[i].after);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
}

struct changes changes_read(struct arena *arena, const struct json *array)
{
    struct changes list = {0};
    JSON_EACH (item, array) {
        struct change change = {.before = json_get(item, "before"),
                                .after = json_get(item, "after")};
        for (const char *const *key = json_strings(arena, json_get(item, "path")); *key; key++)
            strings_add(arena, &change.path, *key);
        if (change.path.count > 0 && change.path.count <= JSON_DEPTH_MAX)
            changes_add(arena, &list, &change);
    }
    return list;
}
