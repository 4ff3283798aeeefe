/* Makes the user's toolchains work inside: their programs, a cache, and their registries. */
#include "helpers/ssh_config.h"
#include "mirrors.h"
#include "npm.h"
#include "programs.h"
#include "route.h"

enum { CACHE_NAME_MAX = 200 };

/* Spells the project's whole path, since a hash could be made to collide, and so that no project's
 * folder lies in another's. Where the name would be too long, it goes on below one ending in "=".
 */
static const char *cache_folder(hutch *h)
{
    auto_buffer struct buffer path = {0};
    buffer_printf(&path, "%s/", hutch_fact(h, "cache"));
    size_t name_start = path.size;
    for (const char *at = hutch_fact(h, "project") + 1; *at; at++) {
        if (path.size - name_start > CACHE_NAME_MAX) {
            buffer_add_text(&path, "=/");
            name_start = path.size;
        }
        if (strchr("%+=", *at) || (*at == '.' && path.size == name_start))
            buffer_printf(&path, "%%%02X", (unsigned)*at);
        else
            buffer_add(&path, *at == '/' ? "+" : at, 1);
    }
    return arena_copy(hutch_arena(h), path.bytes, path.size);
}

static void plan_cache(hutch *h)
{
    /* Where the sandbox can write the folder of all caches, it could swap this one for a link. */
    if (hutch_access(h, hutch_fact(h, "cache")) <= HUTCH_READABLE)
        hutch_bind(h, cache_folder(h), hutch_path(h, "~/.cache"),
                   HUTCH_WRITE | HUTCH_CREATE | HUTCH_OPTIONAL);
}

/* The first of a member's texts whose names are all set, or NULL. */
static const char *first_set(hutch *h, const struct json *member, struct names names)
{
    const char *value = NULL;
    for (const char *const *text = json_strings(hutch_arena(h), member); *text && !value; text++)
        value = table_expand(h, *text, names);
    return value;
}

static void plan_environment(hutch *h, const struct toolchain *toolchain, const char *registry)
{
    const struct json *entry = toolchain->entry;
    struct names names = {toolchain->root, registry};
    JSON_EACH (variable, json_get(entry, "set")) {
        const char *value = first_set(h, variable, names);
        if (value)
            hutch_setenv(h, variable->key, value, 0);
    }
    JSON_EACH (file, json_get(entry, "files")) {
        const char *path = table_expand(h, file->key, names), *text = first_set(h, file, names);
        if (path && text)
            mirrors_write(h, path, text);
    }
    const char *folder = first_set(h, json_get(entry, "path"), names);
    if (folder && !toolchain->on_path && route_show(h, folder))
        hutch_setenv(h, "PATH", folder, HUTCH_PREPEND);
}

/* Corepack wants the registry without its last slash, and the others do not mind. */
static const char *without_slash(hutch *h, const char *url)
{
    return url && text_ends(url, "/") ? arena_copy(hutch_arena(h), url, strlen(url) - 1) : url;
}

static int32_t plan(hutch *h)
{
    struct table table = {0};
    int32_t result = table_load(h, &table);
    if (result < 0)
        return result;
    plan_cache(h);
    hutch_mend_ssh_includes(h);
    struct strings folders = programs_show(h, &table);
    for (const char *const *host = json_strings(hutch_arena(h), table.hosts); *host; host++)
        mirrors_allow(h, *host, 0);

    const char *npm = NULL;
    for (size_t i = 0; i < table.count; i++) {
        const struct toolchain *toolchain = &table.toolchains[i];
        if (!toolchain->installed)
            continue;
        if (json_get(toolchain->entry, "ask-npm"))
            npm = mirrors_plan(h, toolchain->entry, npm_registry(h, toolchain->entry, &folders));
        else
            mirrors_plan(h, toolchain->entry, NULL);
        plan_environment(h, toolchain, without_slash(h, npm));
    }
    return 0;
}

static int32_t prepare(hutch *h)
{
    npm_remember(h);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare)
