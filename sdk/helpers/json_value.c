/* Looking into a JSON tree, and writing one out. */
#include "helpers/json.h"

#include "helpers/text.h"

struct json *json_get(const struct json *object, const char *key)
{
    JSON_EACH (member, object)
        if (text_equal(member->key, key))
            return member;
    return NULL;
}

const char *json_string(const struct json *value)
{
    return value && value->type == JSON_STRING ? value->text : NULL;
}

bool json_true(const struct json *value)
{
    return value && value->type == JSON_BOOLEAN && text_equal(value->text, "true");
}

const char *const *json_strings(struct arena *arena, const struct json *value)
{
    struct strings list = {0};
    if (json_string(value))
        strings_add(arena, &list, value->text);
    JSON_EACH (item, value)
        if (!item->key && json_string(item))
            strings_add(arena, &list, item->text);
    return strings_list(&list);
}

static void new_line(struct buffer *out, unsigned indent, unsigned depth)
{
    if (indent > 0)
        buffer_printf(out, "\n%*s", (int)(indent * depth), "");
}

static void write_value(struct buffer *out, const struct json *value, unsigned indent,
                        unsigned depth)
{
    if (value->type == JSON_STRING && value->spelling) {
        buffer_printf(out, "\"%s\"", value->spelling);
    } else if (value->type == JSON_STRING) {
        buffer_add_json(out, value->text);
    } else if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        buffer_add_text(out, value->type == JSON_NULL ? "null" : value->text);
    } else {
        bool object = value->type == JSON_OBJECT;
        buffer_add_text(out, object ? "{" : "[");
        JSON_EACH (item, value) {
            new_line(out, indent, depth + 1);
            if (object) {
                buffer_add_json(out, item->key);
                buffer_add_text(out, indent ? ": " : ":");
            }
            write_value(out, item, indent, depth + 1);
            if (item->next)
                buffer_add_text(out, ",");
            else
                new_line(out, indent, depth);
        }
        buffer_add_text(out, object ? "}" : "]");
    }
}

void json_write(struct buffer *out, const struct json *value, unsigned indent)
{
    write_value(out, value, indent, 0);
}
