/* YAML as RubyGems and Bundler write it: one mapping, of strings and lists of strings. Anything
 * deeper is passed over. */
#include <string.h>

#include "settings.h"

static const char *scalar(struct arena *arena, const char *spelt)
{
    char *text = text_trim(arena, spelt);
    char *end = *text && strchr("\"'", *text) ? strchr(text + 1, *text) : NULL;
    if (end)
        return arena_copy(arena, text + 1, (size_t)(end - text) - 1);
    if ((end = *text == '#' ? text : strstr(text, " #")))
        *end = '\0';
    return text_trim(arena, text);
}

/* Returns the member if it is a list, which the next lines may add to. */
static struct json *read_member(struct arena *arena, const char *line, struct json *root)
{
    const char *colon = strstr(line, ": ");
    if (!colon)
        return NULL;
    const char *key = scalar(arena, arena_copy(arena, line, (size_t)(colon - line)));
    const char *value = colon + 1 + strspn(colon + 1, " \t");
    if (*value && !strchr("[#", *value)) {
        settings_put(arena, root, key, scalar(arena, value));
        return NULL;
    }
    struct json *list = settings_member(arena, root, key, JSON_ARRAY);
    list->first = NULL;
    if (*value == '[') {
        const char *inside = arena_copy(arena, value + 1, strcspn(value + 1, "]"));
        struct strings items = text_split(arena, inside, ", ");
        for (size_t i = 0; i < items.count; i++)
            settings_add(arena, list, NULL, JSON_STRING)->text = scalar(arena, items.items[i]);
    }
    return list;
}

static const char *read_yaml(struct arena *arena, const char *text, struct json *root)
{
    struct strings lines = text_split(arena, text, "\r\n");
    struct json *list = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *item = text_after(line + strspn(line, " \t"), "- ");
        if (item && list)
            settings_add(arena, list, NULL, JSON_STRING)->text = scalar(arena, item);
        else if (!item && !strchr("# \t", *line))
            list = read_member(arena, arena_printf(arena, "%s ", line), root);
    }
    return NULL;
}

static void write_yaml(struct buffer *out, const struct json *root)
{
    JSON_EACH (member, root) {
        buffer_printf(out, "%s:", member->key);
        if (member->text) {
            buffer_add_text(out, " ");
            buffer_add_json(out, member->text);
        }
        JSON_EACH (item, member) {
            buffer_add_text(out, "\n- ");
            buffer_add_json(out, item->text);
        }
        buffer_add_text(out, "\n");
    }
}

const struct format format_yaml = {"yaml", read_yaml, write_yaml};
