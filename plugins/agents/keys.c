#include "keys.h"

#include <fnmatch.h>
#include <string.h>

struct search {
    struct arena *arena;
    const struct json *root;
    struct strings parts;
    const char *path[JSON_DEPTH_MAX + 1];
    struct changes found;
};

static bool is_chosen(const struct json *tree, const char *key, const char *name)
{
    JSON_EACH (member, tree)
        if ((text_equal(member->key, key) && text_equal(json_string(member), name)) ||
            is_chosen(member, key, name))
            return true;
    return false;
}

static void descend(struct search *search, const struct json *value, size_t depth)
{
    if (depth == search->parts.count) {
        struct change change = {.before = value};
        for (size_t i = 0; i < depth; i++)
            strings_add(search->arena, &change.path, search->path[i]);
        changes_add(search->arena, &search->found, &change);
        return;
    }
    const char *part = search->parts.items[depth];
    bool literal = !strpbrk(part, "*?[");
    JSON_EACH (member, value) {
        const char *key = search->path[depth] = member->key ? member->key : "";
        if (*part == '$' ? is_chosen(search->root, part + 1, key)
            : literal    ? text_equal(part, key)
                         : fnmatch(part, key, 0) == 0)
            descend(search, member, depth + 1);
    }
}

struct changes keys_find(struct arena *arena, const struct json *tree, const struct json *keys)
{
    if (!json_first(tree) || !keys)
        return (struct changes){0};
    struct search search = {.arena = arena, .root = tree};
    for (const char *const *key = json_strings(arena, keys); *key; key++) {
        search.parts = text_split(arena, *key, ".");
        if (search.parts.count > 0 && search.parts.count <= JSON_DEPTH_MAX)
            descend(&search, tree, 0);
    }
    return search.found;
}

struct change keys_set(struct arena *arena, const struct json *tree, const char *key,
                       const struct json *value)
{
    struct change change = {.path = text_split(arena, key, "."), .after = value};
    change.before = change_target(tree, &change);
    return change;
}

struct json *keys_new_text(struct arena *arena, const char *text)
{
    struct json *value = arena_alloc(arena, sizeof *value);
    *value = (struct json){.type = JSON_STRING, .text = text, .length = strlen(text)};
    return value;
}
