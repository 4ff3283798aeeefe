#include "policy/layer.h"

#include <string.h>

struct reader {
    struct settings *settings;
    const struct document *document;
    enum layer layer;
    bool applying;
};

static bool tightens(const struct option *option, const char *text)
{
    if (option->flags & LIMIT)
        return true;
    if (option->type != OPTION_LIST && text_equal(text, "false"))
        return option->flags & TIGHTENS_OFF;
    return option->flags & TIGHTENS_ON;
}

/* Returns 1 if the layer may not give this value. */
static int add_value(const struct reader *reader, struct setting *setting, const struct json *item,
                     const char *name)
{
    struct arena *arena = reader->settings->arena;
    const struct option *option = &setting->option;
    if (strlen(item->text) != item->length)
        return fail_at(reader->document, item->place, "a value cannot hold \\u0000");
    if (!*item->text && !name && !text_equal(option->name, "command"))
        return fail_at(reader->document, item->place, "\"%s\" cannot be empty", option->name);
    if (!reader->applying)
        return 0;
    if (reader->layer == LAYER_UNTRUSTED && !tightens(option, item->text))
        return 1;
    const char *text = name ? arena_printf(arena, "%s=%s", name, item->text) : item->text;
    const char *origin = arena_printf(arena, "%s:%u", reader->document->path, item->place.line);
    setting_add(arena, setting, (struct value){text, reader->layer, origin});
    return 0;
}

static bool is_text(const struct json *value)
{
    return value->type == JSON_STRING || value->type == JSON_NUMBER;
}

static int add_values(const struct reader *reader, struct setting *setting,
                      const struct json *member)
{
    static const char *const expected[] = {
        [OPTION_SWITCH] = "true or false",
        [OPTION_VALUE] = "a string or a number",
        [OPTION_LIST] = "a list of strings",
        [OPTION_OPTIONAL] = "true, false or a string",
    };
    enum option_type type = setting->option.type;
    const struct json *wrong = member;
    if (member->type == JSON_BOOLEAN ? type == OPTION_SWITCH || type == OPTION_OPTIONAL
                                     : is_text(member) && type != OPTION_SWITCH)
        return add_value(reader, setting, member, NULL);

    if (type == OPTION_LIST && (member->type == JSON_ARRAY || member->type == JSON_OBJECT)) {
        int ignored = 0;
        for (wrong = member->first; wrong && is_text(wrong) && ignored >= 0; wrong = wrong->next)
            ignored |= add_value(reader, setting, wrong, wrong->key);
        if (!wrong || ignored < 0)
            return ignored;
    }
    return fail_at(reader->document, wrong->place, "\"%s\" takes %s", member->key, expected[type]);
}

static int read_member(const struct reader *reader, const struct json *member)
{
    struct setting *setting = settings_find(reader->settings, member->key);
    const char *lacking = setting ? NULL : settings_lacking(reader->settings, member->key);
    if (lacking &&
        (member->type == JSON_BOOLEAN ? !json_true(member) : !member->text && !member->first))
        return 0;
    if (lacking)
        return fail_at(reader->document, member->key_place, "\"%s\" needs %s", member->key,
                       lacking);
    if (!setting)
        return document_unknown_key(reader->document, member,
                                    settings_names(reader->settings, ONLY_TYPED));
    if (setting->option.flags & ONLY_TYPED)
        return fail_at(reader->document, member->key_place, "\"%s\" works only on the command line",
                       member->key);

    const char *path = reader->document->path;
    bool project = reader->layer == LAYER_UNTRUSTED || reader->layer == LAYER_PROJECT;
    if (project && reader->applying && setting->option.flags & NOT_FROM_PROJECT) {
        say("%s:%u: ignored \"%s\", which no project may set", path, member->key_place.line,
            member->key);
        return 0;
    }
    /* A command is one value in several words, so a stronger layer's replaces it. */
    if (reader->applying && reader->layer != LAYER_UNTRUSTED && text_equal(member->key, "command"))
        *setting = (struct setting){.option = setting->option};

    int result = add_values(reader, setting, member);
    if (result > 0)
        say("%s:%u: ignored \"%s\": an untrusted project can only tighten; read the file, then "
            "run `hutch trust`",
            path, member->key_place.line, member->key);
    return result;
}

static int read_section(const struct reader *reader, const struct json *object, bool top)
{
    if (object && object->type != JSON_OBJECT)
        return fail_at(reader->document, object->place, "expected an object, in { }");
    JSON_EACH (member, object) {
        if (top && list_has(LIST("commands", "$schema"), member->key))
            continue;
        if (top && text_equal(member->key, "version")) {
            if (text_equal(member->text, "1"))
                continue;
            return fail_at(reader->document, member->place, "this hutch reads only version 1");
        }
        if (read_member(reader, member) < 0)
            return FAILED;
    }
    return 0;
}

static int read_policy(struct reader reader, const struct json *object, const char *command)
{
    if (read_section(&reader, object, true) < 0)
        return FAILED;
    const struct json *commands = json_get(object, "commands");
    if (commands && commands->type != JSON_OBJECT)
        return fail_at(reader.document, commands->place, "\"commands\" takes an object");
    JSON_EACH (section, commands) {
        reader.applying = text_equal(section->key, command);
        if (read_section(&reader, section, false) < 0)
            return FAILED;
    }
    return 0;
}

int layer_apply(struct settings *settings, const struct document *document,
                const struct json *object, enum layer layer, const char *command)
{
    return read_policy((struct reader){settings, document, layer, true}, object, command);
}

int layer_check(struct settings *settings, const struct document *document,
                const struct json *object)
{
    return read_policy((struct reader){settings, document, LAYER_USER, false}, object, NULL);
}
