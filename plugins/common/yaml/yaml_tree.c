#include "yaml_tree.h"

#include <string.h>
#include <yaml.h>

#include "helpers/text.h"

struct anchor {
    const char *name;
    const struct json *value;
};

struct reader {
    struct arena *arena;
    yaml_parser_t parser;
    yaml_event_t event;
    struct anchor *anchors;
    size_t anchor_count, values;
    struct json_error *error;
};

static bool fail(struct reader *in, yaml_mark_t mark, const char *message)
{
    *in->error = (struct json_error){{(unsigned)mark.line + 1, (unsigned)mark.column + 1}, message};
    return false;
}

static bool advance(struct reader *in)
{
    yaml_event_delete(&in->event);
    return yaml_parser_parse(&in->parser, &in->event) ||
           fail(in, in->parser.problem_mark, in->parser.problem ? in->parser.problem : "invalid");
}

static bool count_value(struct reader *in, unsigned depth)
{
    if (depth > JSON_DEPTH_MAX)
        return fail(in, in->event.start_mark, "nested more than 32 levels deep");
    return ++in->values <= YAML_VALUES_MAX ||
           fail(in, in->event.start_mark, "more than 1,000,000 values");
}

static bool copy_value(struct reader *in, const struct json *from, unsigned depth, struct json *to)
{
    *to = (struct json){
        .type = from->type, .key = to->key, .text = from->text, .length = from->length};
    struct json **tail = &to->first;
    JSON_EACH (item, from) {
        struct json *copy = *tail = arena_alloc(in->arena, sizeof *copy);
        copy->key = item->key;
        if (!count_value(in, depth + 1) || !copy_value(in, item, depth + 1, copy))
            return false;
        tail = &copy->next;
    }
    return true;
}

static bool read_alias(struct reader *in, unsigned depth, struct json *value)
{
    for (size_t i = in->anchor_count; i-- > 0;)
        if (text_equal(in->anchors[i].name, (const char *)in->event.data.alias.anchor))
            return copy_value(in, in->anchors[i].value, depth, value);
    return fail(in, in->event.start_mark, "an alias without an anchor before it");
}

static void read_scalar(struct reader *in, struct json *value)
{
    const char *text = arena_strdup(in->arena, (const char *)in->event.data.scalar.value);
    value->text = text;
    value->length = strlen(text);
    value->type = JSON_STRING;
    if (!in->event.data.scalar.plain_implicit)
        return;
    if (list_has(LIST("", "~", "null", "Null", "NULL"), text))
        value->type = JSON_NULL;
    else if (list_has(LIST("true", "false"), text))
        value->type = JSON_BOOLEAN;
}

static bool read_value(struct reader *in, unsigned depth, struct json *value);

static bool read_sequence(struct reader *in, unsigned depth, struct json *list)
{
    list->type = JSON_ARRAY;
    for (struct json **tail = &list->first; advance(in); tail = &(*tail)->next) {
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        *tail = arena_alloc(in->arena, sizeof **tail);
        if (!read_value(in, depth + 1, *tail))
            break;
    }
    return false;
}

/* Appends copies of the members that `<<` brings, from one mapping or a list of them. */
static void merge(struct reader *in, const struct json *source, struct json ***tail)
{
    JSON_EACH (item, source) {
        if (!item->key) {
            merge(in, item, tail);
            continue;
        }
        struct json *copy = **tail = arena_alloc(in->arena, sizeof *copy);
        *copy = *item;
        copy->next = NULL;
        *tail = &copy->next;
    }
}

/* json_get finds the first member of a name, so later keys go in front and merged ones behind. */
static bool read_mapping(struct reader *in, unsigned depth, struct json *object)
{
    object->type = JSON_OBJECT;
    while (advance(in) && in->event.type != YAML_MAPPING_END_EVENT) {
        if (in->event.type != YAML_SCALAR_EVENT)
            return fail(in, in->event.start_mark, "a key must be text");
        struct json *member = arena_alloc(in->arena, sizeof *member);
        member->key = arena_strdup(in->arena, (const char *)in->event.data.scalar.value);
        if (!advance(in) || !read_value(in, depth + 1, member))
            return false;
        struct json **tail = &object->first;
        if (text_equal(member->key, "<<")) {
            while (*tail)
                tail = &(*tail)->next;
            merge(in, member, &tail);
        } else {
            member->next = object->first;
            object->first = member;
        }
    }
    return !in->error->message;
}

/* An anchor counts only once its value is complete, so no value holds itself. */
static bool read_value(struct reader *in, unsigned depth, struct json *value)
{
    const yaml_event_t *event = &in->event;
    if (!count_value(in, depth))
        return false;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(in, depth, value);
    bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *name = scalar ? event->data.scalar.anchor
                              : list ? event->data.sequence_start.anchor
                                     : event->data.mapping_start.anchor;
    struct anchor anchor = {arena_strdup(in->arena, (const char *)name), value};
    if (scalar)
        read_scalar(in, value);
    else if (!(list ? read_sequence : read_mapping)(in, depth, value))
        return false;
    if (anchor.name)
        *ARENA_PUSH(in->arena, in->anchors, in->anchor_count) = anchor;
    return true;
}

static bool read_stream(struct reader *in, struct json *root)
{
    do {
        if (!advance(in))
            return false;
    } while (in->event.type == YAML_STREAM_START_EVENT ||
             in->event.type == YAML_DOCUMENT_START_EVENT);
    return in->event.type == YAML_STREAM_END_EVENT || read_value(in, 0, root);
}

struct json *yaml_tree(struct arena *arena, const char *text, size_t size, struct json_error *error)
{
    struct reader in = {.arena = arena, .error = error};
    struct json *root = arena_alloc(arena, sizeof *root);
    *error = (struct json_error){0};
    if (!yaml_parser_initialize(&in.parser)) {
        error->message = "out of memory";
        return NULL;
    }
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)text, size);
    bool valid = read_stream(&in, root);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return valid ? root : NULL;
}
