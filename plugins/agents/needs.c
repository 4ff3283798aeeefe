#include "needs.h"

#include "commands.h"
#include "helpers/url.h"
#include "keys.h"
#include "names.h"

static const char name_letters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

struct finder {
    const struct setup *setup;
    struct arena *arena;
    const char *origin;
    struct needs found;
};

static void add(struct finder *finder, enum need_kind kind, const char *value, const char *url)
{
    for (size_t i = 0; i < finder->found.count; i++)
        if (finder->found.items[i].kind == kind &&
            text_equal(finder->found.items[i].value, value) &&
            finder->found.items[i].origin == finder->origin && !url)
            return;
    if (value && *value)
        *ARENA_PUSH(finder->arena, finder->found.items, finder->found.count) =
            (struct need){kind, value, finder->origin, url};
}

/* Fills in $NAME, ${NAME}, ${NAME:-DEFAULT} and {env:NAME}, and lists the names. NULL if one has
 * no value. */
static const char *expand(const struct finder *finder, const char *text, struct strings *names)
{
    auto_buffer struct buffer out = {0};
    bool whole = true;
    while (strstr(text, "{env:"))
        text = names_fill(finder->arena, text, "{env:", "${");
    for (const char *dollar; (dollar = strchr(text, '$'));) {
        buffer_add(&out, text, (size_t)(dollar - text));
        bool braced = dollar[1] == '{';
        const char *start = dollar + 1 + braced, *end = start + strspn(start, name_letters);
        const char *name = arena_copy(finder->arena, start, (size_t)(end - start)), *origin = NULL;
        const char *value = setup_variable(finder->setup, name, true, &origin);
        size_t rest = braced ? strcspn(end, "}") : 0;
        if (!value && rest >= 2 && text_after(end, ":-"))
            value = arena_copy(finder->arena, end + 2, rest - 2);
        strings_add(finder->arena, names, name);
        buffer_add_text(&out, value ? value : "");
        whole &= value != NULL;
        text = end + rest + (braced && end[rest]);
    }
    return whole ? arena_printf(finder->arena, "%s%s", buffer_text(&out), text) : NULL;
}

static struct strings texts_at(const struct finder *finder, const struct json *tree,
                               const struct json *rule, const char *key)
{
    struct changes found = keys_find(finder->arena, tree, json_get(rule, key));
    struct strings texts = {0};
    for (size_t i = 0; i < found.count; i++)
        for (const char *const *text = json_strings(finder->arena, found.items[i].before); *text;
             text++)
            strings_add(finder->arena, &texts, *text);
    return texts;
}

static void add_programs(struct finder *finder, const struct programs *programs)
{
    for (size_t i = 0; i < programs->programs.count; i++)
        add(finder, NEED_PROGRAM, programs->programs.items[i], NULL);
    for (size_t i = 0; i < programs->scripts.count; i++)
        add(finder, NEED_SCRIPT, programs->scripts.items[i], NULL);
}

static void find_programs(struct finder *finder, const struct json *entry, const struct json *rule)
{
    struct programs programs = {.arena = finder->arena, .home = finder->setup->store->home};
    struct strings commands = texts_at(finder, entry, rule, "command");
    for (size_t i = 0; i < commands.count; i++)
        programs_in_script(&programs, commands.items[i]);
    struct strings words = texts_at(finder, entry, rule, "program");
    struct strings arguments = texts_at(finder, entry, rule, "arguments");
    for (size_t i = 0; words.count && i < arguments.count; i++)
        strings_add(finder->arena, &words, arguments.items[i]);
    programs_in_words(&programs, strings_list(&words));
    add_programs(finder, &programs);
}

static void find_in_entry(struct finder *finder, const struct json *entry, const struct json *rule)
{
    const struct json *enabled = json_get(entry, "enabled");
    if (enabled && text_equal(enabled->text, "false"))
        return;
    struct strings names = texts_at(finder, entry, rule, "variables");
    struct strings urls = texts_at(finder, entry, rule, "url");
    struct strings texts = texts_at(finder, entry, rule, "expands");
    const char *url = NULL;
    for (size_t i = 0; i < urls.count; i++) {
        url = expand(finder, urls.items[i], &names);
        add(finder, json_true(json_get(rule, "provider")) ? NEED_PROVIDER : NEED_SERVER, url, NULL);
    }
    for (size_t i = 0; i < texts.count; i++)
        expand(finder, texts.items[i], &names);
    for (size_t i = 0; i < names.count; i++)
        add(finder, NEED_VARIABLE, names.items[i], url);
    find_programs(finder, entry, rule);
}

static void find_in_source(struct finder *finder, const struct source *source)
{
    const struct json *tree = source->tree;
    finder->origin = source->path;
    JSON_EACH (rule,
               tree->first && !source->is_projects ? json_get(source->rules, "opens") : NULL) {
        struct changes entries = keys_find(finder->arena, tree, json_get(rule, "at"));
        if (!json_get(rule, "at"))
            find_in_entry(finder, tree, rule);
        for (size_t i = 0; i < entries.count; i++)
            find_in_entry(finder, entries.items[i].before, rule);
    }
}

bool needs_provider_is_on(const struct setup *setup, const struct json *provider,
                          const char **origin)
{
    const char *name = preset_text(provider, "when");
    const char *value = name ? setup_variable(setup, name, true, origin) : NULL;
    for (const char *const *off = LIST("", "0", "false", "no", "off"); value && *off; off++)
        if (strcasecmp(value, *off) == 0)
            return false;
    return value;
}

static void find_in_variables(struct finder *finder)
{
    const struct setup *setup = finder->setup;
    const struct json *root = setup->preset->root;
    const char *const *name;
    for (name = preset_list(setup->h, root, "url-variables"); *name; name++)
        add(finder, NEED_PROVIDER, setup_variable(setup, *name, true, &finder->origin), NULL);
    for (name = preset_list(setup->h, root, "file-variables"); setup->has_state && *name; name++)
        add(finder, NEED_KEY_FILE, setup_variable(setup, *name, true, &finder->origin), NULL);
    JSON_EACH (provider, json_get(root, "providers")) {
        if (!needs_provider_is_on(setup, provider, &finder->origin))
            continue;
        for (const char *const *host = preset_list(setup->h, provider, "hosts"); *host; host++)
            add(finder, NEED_PROVIDER, expand(finder, *host, &(struct strings){0}), NULL);
        for (name = preset_list(setup->h, provider, "credentials"); setup->has_state && *name;
             name++)
            add(finder, NEED_VARIABLE, *name, NULL);
    }
}

struct needs needs_find(const struct setup *setup)
{
    struct finder finder = {.setup = setup, .arena = hutch_arena(setup->h)};
    for (size_t i = 0; i < setup->source_count; i++)
        find_in_source(&finder, &setup->sources[i]);
    find_in_variables(&finder);
    return finder.found;
}

const char *needs_spell(struct arena *arena, const struct need *need)
{
    if (need->kind == NEED_PROVIDER || need->kind == NEED_SERVER) {
        const char *rule = url_rule(arena, need->value, false);
        return rule ? arena_printf(arena, "the %s %s",
                                   need->kind == NEED_SERVER ? "host" : "provider", rule)
                    : "a URL that hutch cannot read";
    }
    return arena_printf(arena, need->kind == NEED_VARIABLE ? "the variable %s" : "%s", need->value);
}
