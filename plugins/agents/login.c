#include "login.h"

#include "keys.h"

static bool is_plain(const struct json *value)
{
    JSON_EACH (item, value)
        if (!item->text)
            return false;
    return !value || value->type != JSON_OBJECT;
}

bool login_crosses(const struct json *rules, const struct change *change)
{
    if (!is_plain(change->before) || !is_plain(change->after))
        return false;
    bool renewed = change->before && change->after && change->after->length > 0;
    return change_matches(json_get(rules, "keys"), change, true) ||
           (renewed && change_matches(json_get(rules, "renewed"), change, true));
}

static bool is_token(const struct json *value)
{
    return json_string(value) && value->length > 0;
}

static bool has_token_beyond(struct arena *arena, const struct json *rules, const struct json *tree,
                             const struct json *other)
{
    struct changes tokens = keys_find(arena, tree, json_get(rules, "tokens"));
    for (size_t i = 0; i < tokens.count; i++)
        if (is_token(tokens.items[i].before) && !is_token(change_target(other, &tokens.items[i])))
            return true;
    return false;
}

bool login_is_lost(struct arena *arena, const struct json *rules, const struct json *before,
                   const struct json *now)
{
    return has_token_beyond(arena, rules, before, now) &&
           !has_token_beyond(arena, rules, now, before);
}

bool login_is_emptied(struct arena *arena, const struct json *rules, const struct json *tree)
{
    struct changes tokens = keys_find(arena, tree, json_get(rules, "tokens"));
    for (size_t i = 0; i < tokens.count; i++)
        if (text_equal(json_string(tokens.items[i].before), ""))
            return true;
    return false;
}

static bool are_related(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; i + 1 < a->count && i + 1 < b->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return true;
}

bool login_clashes(const struct json *rules, const struct change *change,
                   const struct changes *others)
{
    for (size_t i = 0; i < others->count; i++)
        if (login_crosses(rules, &others->items[i]) &&
            are_related(&change->path, &others->items[i].path))
            return true;
    return false;
}
