/* Makes the user's toolchains work inside: their programs, a cache, and their registries. */
#include "built_in.h"
#include "caches.h"
#include "config.h"
#include "formats.h"
#include "helpers/ssh_config.h"
#include "installs.h"
#include "layers.h"
#include "mirrors.h"
#include "npm.h"
#include "programs.h"
#include "project.h"
#include "route.h"
#include "settings.h"
#include "variables.h"

#define SSH_FILE "/etc/ssh/ssh_config"
#define SSH_FOLDER SSH_FILE ".d"

/* What the plan leaves for the launch. */
struct state {
    struct table table;
    struct memory memory;
    struct npm npm;
    struct layers layers;
    struct installs installs;
};

/* Makes a private file inside, unless the user maps the real one. */
static void plan_file(hutch *h, const char *path, const char *text)
{
    if (hutch_access(h, path) == HUTCH_HIDDEN)
        hutch_text_file(h, path, text, HUTCH_WRITE);
}

static void plan_environment(hutch *h, const struct toolchain *toolchain)
{
    const struct json *entry = toolchain->entry;
    JSON_EACH (variable, json_get(entry, "set")) {
        const char *value = table_first(h, toolchain, variable);
        if (value)
            hutch_setenv(h, variable->key, value, 0);
    }
    JSON_EACH (file, json_get(entry, "files")) {
        const char *path = table_expand(h, toolchain, file->key);
        const char *text = table_first(h, toolchain, file);
        if (path && text)
            plan_file(h, path, text);
    }
    const char *folder = table_first(h, toolchain, json_get(entry, "path"));
    if (folder && toolchain->presence == INSTALLED && !toolchain->on_path && route_show(h, folder))
        hutch_setenv(h, "PATH", folder, HUTCH_PREPEND);
}

static void put_settings(hutch *h, const struct toolchain *toolchain, const char *key,
                         struct json *settings)
{
    JSON_EACH (setting, json_get(toolchain->entry, key)) {
        const char *value = table_first(h, toolchain, setting);
        if (value)
            settings_put_path(hutch_arena(h), settings, setting->key, value);
    }
}

static void write_settings(hutch *h, const struct toolchain *toolchain, struct json *settings)
{
    const struct format *format = format_named(json_string(json_get(toolchain->entry, "format")));
    const char *path = table_first(h, toolchain, json_get(toolchain->entry, "write"));
    const char *added = json_string(json_get(toolchain->entry, "add"));
    if (!format || !path || path[0] != '/')
        return;
    if (added)
        settings_merge(settings, config_parse(h, toolchain, added, &(struct json_error){0}),
                       format->repeats);
    put_settings(h, toolchain, "put", settings);
    auto_buffer struct buffer text = {0};
    format->write(&text, settings);
    if (settings->first)
        plan_file(h, path, buffer_text(&text));
}

/* Allows the hosts that the tool itself knows. Where it tells of none, the entry's own settings go
 * below the user's. */
static void plan_built_in(const struct lookup *lookup, const struct toolchain *toolchain,
                          struct json *settings)
{
    hutch *h = lookup->memory->h;
    const struct json *places = json_get(toolchain->entry, "built-in");
    struct strings urls = {0};
    if (places && toolchain->program)
        urls = built_in_urls(lookup->memory, lookup_real(lookup, toolchain->program), places);
    for (size_t i = 0; i < urls.count; i++)
        mirrors_allow_url(h, urls.items[i]);
    if (urls.count == 0)
        put_settings(h, toolchain, "otherwise", settings);
}

/* Corepack wants the registry without its last slash, and the others do not mind. */
static const char *without_slash(hutch *h, const char *url)
{
    return url && text_ends(url, "/") ? arena_copy(hutch_arena(h), url, strlen(url) - 1) : url;
}

static void plan_settings(hutch *h, struct state *state, const struct lookup *lookup,
                          struct toolchain *toolchain)
{
    struct json settings = {.type = JSON_OBJECT};
    bool is_npm = json_get(toolchain->entry, "ask-npm");
    if (is_npm)
        npm_plan(&state->npm, lookup, toolchain, &settings);
    toolchain->registry = without_slash(h, state->npm.registry);
    plan_built_in(lookup, toolchain, &settings);
    if (!is_npm)
        config_add_all(&state->memory, toolchain, &settings);
    const char *store = mirrors_plan(h, &state->table, toolchain, &settings);
    toolchain->store = caches_plan_store(h, toolchain, store);
    write_settings(h, toolchain, &settings);
}

/* Most machines include one folder, which is empty. That is remembered. */
static void mend_ssh_includes(struct memory *memory)
{
    hutch *h = memory->h;
    const char *stamp =
        hutch_format(h, "%s%s", stamp_of_path(h, SSH_FILE), stamp_of_path(h, SSH_FOLDER));
    if (memory_get(memory, "no ssh includes", stamp))
        return;
    hutch_mend_ssh_includes(h);
    struct ssh_config config = {.home = hutch_fact(h, "home")};
    ssh_config_load(h, SSH_FILE, &config);
    bool none = config.file_count <= 1 && !config.untrusted;
    for (size_t i = 0; i < config.setting_count; i++)
        if (text_equal(config.settings[i].keyword, "include"))
            none &= text_equal(path_parent(hutch_arena(h), config.settings[i].value), SSH_FOLDER);
    if (none)
        memory_put(memory, "no ssh includes", stamp, "");
}

static void plan_toolchains(hutch *h, struct state *state, const struct lookup *lookup)
{
    struct table *table = &state->table;
    struct toolchain *end = table->toolchains + table->count;
    for (struct toolchain *toolchain = table->toolchains; toolchain < end; toolchain++) {
        table_plan_for_user(h, table, !toolchain->packed);
        if (toolchain->presence == INSTALLED)
            plan_settings(h, state, lookup, toolchain);
        if (toolchain->presence != ABSENT)
            plan_environment(h, toolchain);
    }
    /* Layers come last, as all that they cover must show by then. */
    for (const struct toolchain *toolchain = table->toolchains; toolchain < end; toolchain++) {
        table_plan_for_user(h, table, !toolchain->packed);
        if (toolchain->presence != ABSENT)
            layers_plan(h, toolchain, &state->layers);
    }
    for (const struct toolchain *toolchain = table->toolchains; toolchain < end; toolchain++) {
        table_plan_for_user(h, table, !toolchain->packed);
        if (toolchain->presence == INSTALLED)
            installs_plan(h, toolchain, &state->npm, &state->installs);
    }
}

static int32_t plan(hutch *h)
{
    struct state *state = h->data = arena_alloc(hutch_arena(h), sizeof *state);
    struct table *table = &state->table;
    int32_t result = table_load(h, table);
    if (result < 0)
        return result;
    struct lookup lookup;
    memory_load(h, &state->memory);
    lookup_init(&lookup, &state->memory, table);
    caches_plan(h);
    mend_ssh_includes(&state->memory);
    programs_show(h, table, &lookup);
    table_plan_for_user(h, table, json_get(table->own, "paths"));
    variables_follow(h, table);
    table_plan_for_user(h, table, false);
    project_choose(h, table);
    table_plan_for_user(h, table, json_get(table->own, "kept-out"));
    variables_pass_installed(h, table);
    table_plan_for_user(h, table, json_get(table->own, "hosts"));
    for (const char *const *host = table->hosts; *host; host++)
        mirrors_allow(h, *host, 0);
    plan_toolchains(h, state, &lookup);
    return 0;
}

static int32_t prepare(hutch *h)
{
    struct state *state = h->data;
    project_check_links(&state->memory, &state->table);
    memory_save(&state->memory);
    installs_prepare(h, &state->installs);
    npm_prepare(&state->npm);
    return layers_prepare(h, &state->layers);
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare)
