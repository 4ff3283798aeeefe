#include "setup.h"

#include <fnmatch.h>

#include "helpers/glob.h"
#include "options.h"

static bool read_env_file(struct setup *setup, const char *path, bool is_projects)
{
    const char *text = store_hides(setup->store, path) ? NULL : hutch_read(setup->h, path);
    if (text)
        setup->env_file =
            (struct env_file){path, text_split(hutch_arena(setup->h), text, "\r\n"), is_projects};
    return text;
}

/* A relative name is looked for in each folder above the project. */
static void find_env_file(struct setup *setup)
{
    hutch *h = setup->h;
    struct arena *arena = hutch_arena(h);
    setup->env_file = (struct env_file){0};
    for (const char *const *name = preset_list(h, setup->preset->root, "env-files"); *name;
         name++) {
        bool rooted = **name == '~' || **name == '/';
        if (rooted && read_env_file(setup, preset_path(h, setup->preset, *name), false))
            return;
        for (const char *at = hutch_fact(h, "project"); !rooted && !text_equal(at, "/");) {
            at = path_parent(arena, at);
            if (!text_equal(at, hutch_fact(h, "home")) &&
                read_env_file(setup, path_join(arena, at, *name), true))
                return;
        }
    }
}

static void add_source(struct setup *setup, struct source source)
{
    if (source.tree)
        *ARENA_PUSH(hutch_arena(setup->h), setup->sources, setup->source_count) = source;
}

/* No link in the project is followed. */
static void read_source(struct setup *setup, struct source source)
{
    struct arena *arena = hutch_arena(setup->h);
    if (!path_exists(source.path) || store_hides(setup->store, source.path))
        return;
    struct document document =
        document_empty(source.is_projects ? source.path : path_real(arena, source.path));
    const char *why = document_read(arena, document.name, &document);
    source.tree = why ? NULL : document_parse(&setup->store->editor, &document, &why);
    add_source(setup, source);
}

static void read_others(struct setup *setup, const struct json *rules)
{
    hutch *h = setup->h;
    struct arena *arena = hutch_arena(h);
    for (const char *const *name = preset_list(h, rules, "also-in"); *name; name++) {
        const char *path = hutch_path(h, *name);
        struct source source = {path, rules, .is_projects = **name != '/'};
        struct strings names = {0};
        if (glob_is_pattern(path_name(path)))
            folder_list(arena, path_parent(arena, path), &names);
        else
            read_source(setup, source);
        for (size_t i = names.count; i-- > 0;) {
            source.path = path_join(arena, path_parent(arena, path), names.items[i]);
            if (glob_match(path_name(path), names.items[i]))
                read_source(setup, source);
        }
    }
}

void setup_open(struct setup *setup, const char *repository)
{
    struct arena *arena = hutch_arena(setup->h);
    find_env_file(setup);
    JSON_EACH (rules, preset_settings(setup->preset)) {
        struct merged *file = ARENA_PUSH(arena, setup->files, setup->file_count);
        *file = (struct merged){.host = preset_path(setup->h, setup->preset, rules->key),
                                .view = {.rules = rules, .repository = repository}};
        read_others(setup, rules);
        if (setup->has_state && !store_hides(setup->store, file->host))
            add_source(setup,
                       (struct source){file->host, rules, merge_host_settings(setup->store, file)});
    }
}

struct setup setup_whole(const struct setup *setup)
{
    struct setup whole = *setup;
    whole.sources = NULL;
    whole.source_count = 0;
    find_env_file(&whole);
    for (size_t i = 0; i < setup->file_count; i++) {
        read_others(&whole, setup->files[i].view.rules);
        read_source(&whole, (struct source){setup->files[i].host, setup->files[i].view.rules});
    }
    return whole;
}

struct merged *setup_file(const struct setup *setup, const char *path)
{
    for (size_t i = 0; i < setup->file_count; i++)
        if (text_equal(setup->files[i].host, path))
            return &setup->files[i];
    return NULL;
}

static bool fits(const char *pattern, const char *entry)
{
    if (*pattern != *entry && *pattern != '*')
        return false;
    auto_arena struct arena scratch = {0};
    size_t length = strcspn(entry, "=");
    if (!strchr(pattern, '*'))
        return strlen(pattern) == length && memcmp(pattern, entry, length) == 0;
    return fnmatch(pattern, arena_copy(&scratch, entry, length), 0) == 0;
}

bool setup_lists(const struct json *patterns, const char *entry)
{
    JSON_EACH (pattern, patterns)
        if (fits(pattern->text, entry))
            return true;
    return json_string(patterns) && fits(patterns->text, entry);
}

const char *setup_entry(struct arena *arena, const char *line)
{
    line += strspn(line, " \t");
    line += text_after(line, "export ") ? strlen("export ") : 0;
    const char *equals = strchr(line, '=');
    if (!equals || *line == '#')
        return NULL;
    const char *name = text_trim(arena, arena_copy(arena, line, (size_t)(equals - line)));
    const char *value = text_trim(arena, equals + 1);
    const char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    value = end ? arena_copy(arena, value + 1, (size_t)(end - value - 1))
                : text_trim(arena, arena_copy(arena, value, strcspn(value, "#")));
    return arena_printf(arena, "%s=%s", name, value);
}

static const char *from_env_file(const struct setup *setup, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; i < setup->env_file.lines.count; i++) {
        const char *line = setup->env_file.lines.items[i];
        const char *entry = strstr(line, name) ? setup_entry(hutch_arena(setup->h), line) : NULL;
        const char *rest = entry ? text_after(entry, name) : NULL;
        value = rest && *rest == '=' ? rest + 1 : value;
    }
    return value;
}

const char *setup_variable(const struct setup *setup, const char *name, bool if_on_host,
                           const char **origin)
{
    for (size_t i = 0; i < setup->source_count; i++) {
        const struct source *source = &setup->sources[i];
        const char *key = source->is_projects ? NULL : preset_text(source->rules, "environment");
        const struct json *value = key ? json_get(json_get(source->tree, key), name) : NULL;
        *origin = source->path;
        if (value && value->text)
            return value->text;
    }
    *origin = NULL;
    const char *given = option_entry(setup->h, "env", name);
    const char *value = given && *given ? given : given || if_on_host ? hutch_getenv(name) : NULL;
    if (value || !if_on_host || setup->env_file.is_projects)
        return value;
    *origin = setup->env_file.path;
    return from_env_file(setup, name);
}
