#include "setup.h"

#include <fnmatch.h>

#include "options.h"

static bool read_env_file(struct setup *setup, const char *path)
{
    const char *text = store_hides(setup->store, path) ? NULL : hutch_read(setup->h, path);
    if (text)
        setup->env_file = (struct env_file){path, text_split(hutch_arena(setup->h), text, "\r\n")};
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
        if (rooted && read_env_file(setup, preset_path(h, setup->preset, *name)))
            return;
        for (const char *at = hutch_fact(h, "project"); !rooted && !text_equal(at, "/");) {
            at = path_parent(arena, at);
            if (!text_equal(at, hutch_fact(h, "home")) &&
                read_env_file(setup, path_join(arena, at, *name)))
                return;
        }
    }
}

void setup_open(struct setup *setup, const char *repository)
{
    struct arena *arena = hutch_arena(setup->h);
    JSON_EACH (rules, preset_settings(setup->preset))
        *ARENA_PUSH(arena, setup->files, setup->file_count) =
            (struct merged){.host = preset_path(setup->h, setup->preset, rules->key),
                            .view = {.rules = rules, .repository = repository}};
    setup->trees = arena_alloc(arena, (setup->file_count + 1) * sizeof(struct json *));
    find_env_file(setup);
    for (size_t i = 0; setup->has_state && i < setup->file_count; i++)
        if (!store_hides(setup->store, setup->files[i].host))
            setup->trees[i] = merge_host_settings(setup->store, &setup->files[i]);
}

struct setup setup_whole(const struct setup *setup)
{
    struct arena *arena = hutch_arena(setup->h);
    struct setup whole = *setup;
    whole.trees = arena_alloc(arena, (setup->file_count + 1) * sizeof(struct json *));
    find_env_file(&whole);
    for (size_t i = 0; i < setup->file_count; i++) {
        struct document document = document_empty(path_real(arena, setup->files[i].host));
        const char *why = document_read(arena, document.name, &document);
        whole.trees[i] = why ? NULL : document_parse(&setup->store->editor, &document, &why);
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
    for (size_t i = 0; i < setup->file_count; i++) {
        const char *key =
            setup->trees[i] ? preset_text(setup->files[i].view.rules, "environment") : NULL;
        const struct json *value = key ? json_get(json_get(setup->trees[i], key), name) : NULL;
        *origin = setup->files[i].host;
        if (value && value->text)
            return value->text;
    }
    *origin = NULL;
    const char *given = option_entry(setup->h, "env", name);
    const char *value = given && *given ? given : given || if_on_host ? hutch_getenv(name) : NULL;
    if (value || !if_on_host)
        return value;
    *origin = setup->env_file.path;
    return from_env_file(setup, name);
}
