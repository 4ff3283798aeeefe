#include "layer.h"

#include "keys.h"

struct writer {
    hutch *h;
    const struct layer *layer;
    struct buffer out;
    unsigned line;
    size_t line_start;
};

/* Said only at launch, when it is known whether the table is the command's. */
struct remarks {
    struct strings warnings, stops;
};

static const char *at_place(const struct writer *to, struct json_place place, const char *text)
{
    return hutch_format(to->h, "%s:%u:%u: %s", to->layer->path, place.line, place.column, text);
}

static int32_t refuse(const struct writer *to, struct json_place place, const char *text)
{
    return hutch_fail(to->h, "%s", at_place(to, place, text));
}

/* Moves forward to a place of the file, as far as what is written already allows. */
static void move_to(struct writer *to, struct json_place place)
{
    for (; to->line < place.line; to->line++) {
        buffer_add_text(&to->out, "\n");
        to->line_start = to->out.size;
    }
    while (to->line == place.line && to->out.size - to->line_start + 1 < place.column)
        buffer_add_text(&to->out, " ");
}

/* Every member and item is followed by a comma, which a policy allows. */
static void write_key(struct writer *to, struct json_place place, const char *key)
{
    move_to(to, place);
    buffer_add_json(&to->out, key);
    buffer_add_text(&to->out, ":");
}

static void write_list(struct writer *to, struct json_place place, const char *key,
                       const char *const *list)
{
    if (!list || !*list)
        return;
    write_key(to, place, key);
    buffer_add_json_list(&to->out, list);
    buffer_add_text(&to->out, ",");
}

static void write_value(struct writer *to, const struct json *value)
{
    move_to(to, value->place);
    if (value->text) {
        json_write(&to->out, value, 0);
    } else {
        buffer_add_text(&to->out, value->type == JSON_OBJECT ? "{" : "[");
        JSON_EACH (item, value) {
            if (item->key)
                write_key(to, item->key_place, item->key);
            write_value(to, item);
        }
        buffer_add_text(&to->out, value->type == JSON_OBJECT ? "}" : "]");
    }
    buffer_add_text(&to->out, ",");
}

static int32_t check_type(const struct writer *to, const struct key *key, const struct json *value)
{
    static const struct {
        enum json_type item, container;
        const char *wording;
    } shapes[] = {
        [KEY_SWITCH] = {JSON_BOOLEAN, JSON_BOOLEAN, "true or false"},
        [KEY_INVERTED] = {JSON_BOOLEAN, JSON_BOOLEAN, "true or false"},
        [KEY_TEXT] = {JSON_STRING, JSON_STRING, "a string"},
        [KEY_TEXTS] = {JSON_STRING, JSON_ARRAY, "a list of strings"},
        [KEY_PORTS] = {JSON_NUMBER, JSON_ARRAY, "a list of port numbers"},
        [KEY_PAIRS] = {JSON_STRING, JSON_OBJECT, "a table of strings"},
    };
    enum json_type item_type = shapes[key->type].item;
    bool fits = value->type == item_type || value->type == shapes[key->type].container;
    const struct json *wrong = fits ? NULL : value;
    JSON_EACH (item, value)
        if (!wrong && item->type != item_type)
            wrong = item;
    if (!wrong)
        return 0;
    return refuse(to, wrong->place,
                  hutch_format(to->h, "%s takes %s", key->name, shapes[key->type].wording));
}

static bool asks_for_something(const struct key *key, const struct json *value)
{
    if (value->type == JSON_BOOLEAN)
        return json_true(value) != (key->type == KEY_INVERTED);
    if (text_equal(key->name, "browser_profile") && text_equal(value->text, "off"))
        return false;
    return value->first || (value->text && *value->text);
}

static void remark_missing(const struct writer *to, const struct key *key, const struct json *value,
                           struct remarks *remarks)
{
    bool stops = key->flags & KEY_RESTRICTS;
    const char *advice = key->option
                             ? hutch_format(to->h, "install the plugin that has --%s", key->option)
                             : key->advice;
    const char *text = hutch_format(to->h, "%s %s; %s", key->name,
                                    stops ? "cannot be honoured" : "is left out", advice);
    strings_add(hutch_arena(to->h), stops ? &remarks->stops : &remarks->warnings,
                at_place(to, value->key_place, text));
}

const char *layer_project_path(hutch *h, const char *map)
{
    const char *real = path_real(hutch_arena(h), hutch_path(h, map));
    bool moved = strchr(map, ':') && !path_exists(real);
    return !moved && path_within(real, hutch_fact(h, "project")) ? real : NULL;
}

/* Within the project these maps only take away, so they hold even where the file is untrusted. */
static void write_project_maps(struct writer *to, const struct key *key, const struct json *value,
                               const char *tightening)
{
    struct arena *arena = hutch_arena(to->h);
    struct strings within = {0}, beyond = {0};
    for (const char *const *map = json_strings(arena, value); *map; map++)
        strings_add(arena, layer_project_path(to->h, *map) ? &within : &beyond, *map);
    write_list(to, value->key_place, key->option, beyond.items);
    write_list(to, value->key_place, tightening, within.items);
}

static void write_setting(struct writer *to, const struct key *key, const struct json *value)
{
    if (value->type == JSON_BOOLEAN) {
        write_key(to, value->key_place, key->option);
        buffer_add_text(&to->out, asks_for_something(key, value) ? "true," : "false,");
    } else if (!asks_for_something(key, value)) {
        return;
    } else if (to->layer->is_project && text_equal(key->name, "ro_maps")) {
        write_project_maps(to, key, value, "ai-jail-read-only");
    } else if (to->layer->is_project && text_equal(key->name, "overlay_maps")) {
        write_project_maps(to, key, value, "ai-jail-overlay");
    } else {
        write_key(to, value->key_place, key->option);
        write_value(to, value);
    }
}

static int32_t write_table(struct writer *to, const struct json *table);

static int32_t write_commands(struct writer *to, const struct json *commands)
{
    if (commands->type != JSON_OBJECT)
        return refuse(to, commands->key_place, "write each command as [commands.NAME]");
    write_key(to, commands->key_place, "commands");
    buffer_add_text(&to->out, "{");
    JSON_EACH (table, commands) {
        if (table->type != JSON_OBJECT)
            return refuse(to, table->key_place, "write each command as [commands.NAME]");
        write_key(to, table->key_place, table->key);
        int32_t result = write_table(to, table);
        if (result < 0)
            return result;
        buffer_add_text(&to->out, ",");
    }
    buffer_add_text(&to->out, "},");
    return 0;
}

/* ai-jail passes over a key that it does not know. Here it could be a restriction, misspelt or
 * newer than the table of keys. */
static int32_t refuse_unknown(const struct writer *to, const struct json *member)
{
    const char *nearest = key_nearest(member->key);
    const char *advice =
        nearest ? hutch_format(to->h, "did you mean \"%s\"?", nearest) : "correct or remove it";
    return refuse(to, member->key_place,
                  hutch_format(to->h, "unknown key \"%s\"; %s", member->key, advice));
}

static int32_t write_member(struct writer *to, const struct json *member, bool top,
                            struct remarks *remarks)
{
    if (text_equal(member->key, "commands"))
        return top ? write_commands(to, member)
                   : refuse(to, member->key_place, "a command's table cannot hold commands");
    const struct key *key = key_find(member->key);
    if (!key)
        return refuse_unknown(to, member);
    if (key->type == KEY_IGNORED)
        return 0;
    int32_t result = check_type(to, key, member);
    if (result < 0)
        return result;
    if ((key->flags & KEY_USER_ONLY) && (!top || to->layer->is_project)) {
        const char *text =
            hutch_format(to->h, "%s is ignored; it belongs at the top of ~/.ai-jail", key->name);
        if (asks_for_something(key, member))
            strings_add(hutch_arena(to->h), &remarks->warnings,
                        at_place(to, member->key_place, text));
    } else if (key->option && ((key->flags & KEY_BUILT_IN) || hutch_option(to->h, key->option))) {
        write_setting(to, key, member);
    } else if (asks_for_something(key, member)) {
        remark_missing(to, key, member, remarks);
    }
    return 0;
}

static int32_t write_table(struct writer *to, const struct json *table)
{
    struct remarks remarks = {0};
    buffer_add_text(&to->out, "{");
    JSON_EACH (member, table) {
        int32_t result = write_member(to, member, table == to->layer->root, &remarks);
        if (result < 0)
            return result;
    }
    write_list(to, (struct json_place){0}, "ai-jail-warn", remarks.warnings.items);
    write_list(to, (struct json_place){0}, "ai-jail-stop", remarks.stops.items);
    buffer_add_text(&to->out, "}");
    return 0;
}

int32_t layer_translate(hutch *h, const struct layer *layer, const char **policy)
{
    struct writer to = {.h = h, .layer = layer, .line = 1};
    int32_t result = write_table(&to, layer->root);
    if (result == 0)
        *policy = arena_strdup(hutch_arena(h), to.out.bytes);
    buffer_free(&to.out);
    return result;
}
