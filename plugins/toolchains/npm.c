#include "npm.h"

#include <strings.h>

#include "built_in.h"
#include "config.h"
#include "lines.h"
#include "mirrors.h"
#include "settings.h"

#define GLOBAL_INSIDE "/.npm/npmrc"

/* A command that ends before the delay has had no use for a registry. */
enum { ASK_DELAY_MS = 20, ASK_SECONDS = 30, ANSWER_MAX = 16 * 1024 };

/* Where npm, pnpm, corepack and bun keep the default registry. */
static const char *const default_places[][2] = {
    {"../node_modules/npm-registry-fetch/lib/default-opts.js", "registry:"},
    {"../dist/pnpm.cjs", "https://registry.npm"},
    {"../dist/pnpm.mjs", "https://registry.npm"},
    {"lib/corepack.cjs", "https://registry.npm"},
    {"pnpm", "https://registry.npm"},
    {"bun", "https://registry.npm"},
};

/* npm takes its variables in any letter case. */
static const char *npm_variable(const char *name)
{
    size_t prefix = strlen("npm_config_"), length = strlen(name);
    for (char **entry = environ; *entry; entry++)
        if (strncasecmp(*entry, "npm_config_", prefix) == 0 &&
            strncasecmp(*entry + prefix, name, length) == 0 && (*entry)[prefix + length] == '=' &&
            (*entry)[prefix + length + 1])
            return *entry + prefix + length + 1;
    return NULL;
}

/* Fills in each ${NAME} that is set. */
static const char *with_variables(hutch *h, const char *text)
{
    const char *open = text ? strstr(text, "${") : NULL, *close = open ? strchr(open, '}') : NULL;
    const char *value =
        close ? getenv(arena_copy(hutch_arena(h), open + 2, (size_t)(close - open - 2))) : NULL;
    return value ? hutch_format(h, "%.*s%s%s", (int)(open - text), text, value,
                                with_variables(h, close + 1))
                 : text;
}

static const char *path_setting(hutch *h, const char *name, const struct json *user,
                                const struct json *own)
{
    const char *value = npm_variable(name);
    value = value ? value : json_string(json_get(user, name));
    value = value ? value : json_string(json_get(own, name));
    return value ? path_expand(hutch_arena(h), with_variables(h, value), hutch_fact(h, "home"), "/")
                 : NULL;
}

/* `package` is npm's own folder, which is PREFIX/lib/node_modules/npm, or NULL. */
static const char *global_file(hutch *h, const char *package, const struct json *user,
                               const struct json *own)
{
    const char *path = path_setting(h, "globalconfig", user, own);
    const char *prefix = path_setting(h, "prefix", user, own);
    prefix = prefix ? prefix : hutch_getenv("PREFIX");
    if (!prefix && package)
        prefix = hutch_format(h, "%s/../../..", package);
    return path || !prefix ? path
                           : path_clean(hutch_arena(h), hutch_format(h, "%s/etc/npmrc", prefix));
}

/* Moves `program` along PATH to npm itself, as a wrapper most likely runs the next one, and returns
 * its real file; or NULL. */
static const char *likely_npm(const struct lookup *lookup, const char **program)
{
    for (; *program; *program = lookup_find(lookup, "npm", *program)) {
        const char *real = lookup_real(lookup, *program);
        if (text_equal(path_name(real), "npm-cli.js"))
            return real;
    }
    return NULL;
}

/* Each npm, and each set of the variables that bear on it, has an answer of its own. The answer
 * lasts until npm or a file that it or its shim reads is changed. */
static struct json *recall_answer(struct npm *npm, const struct toolchain *toolchain,
                                  const char *program)
{
    hutch *h = npm->memory->h;
    uint64_t hash = 0;
    for (const char *const *name = LIST("registry", "userconfig", "globalconfig", "prefix"); *name;
         name++)
        hash = hash * 31 + (npm_variable(*name) ? text_hash(npm_variable(*name)) : 0);
    npm->key = hutch_format(h, "npm %jx %s", (uintmax_t)hash, program);
    npm->stamp = stamp_of_path(h, program);
    for (const char *const *key = LIST("read", "ask-npm"); *key; key++) {
        struct strings files = table_paths(h, toolchain, *key);
        for (size_t i = 0; i < files.count; i++)
            npm->stamp = hutch_format(h, "%s%s", npm->stamp, stamp_of_path(h, files.items[i]));
    }
    const char *text = memory_get(npm->memory, npm->key, npm->stamp);
    struct json *answer =
        text ? json_parse(hutch_arena(h), text, strlen(text), &(struct json_error){0}) : NULL;
    const char *global = json_string(json_get(answer, "global"));
    if (!text_equal(json_string(json_get(answer, "stamp")), stamp_of_path(h, global)))
        return NULL;
    npm->key = NULL;
    return answer;
}

static const char *default_registry(struct memory *memory, const char *real)
{
    struct json places = {.type = JSON_OBJECT};
    for (size_t i = 0; i < COUNT(default_places); i++)
        settings_put(hutch_arena(memory->h), &places, default_places[i][0], default_places[i][1]);
    struct strings urls = built_in_urls(memory, real, &places);
    return *strings_list(&urls);
}

/* Returns the registry that the variables, the files or npm's answer name, or NULL. */
static const char *settle_registries(hutch *h, const char *answered, struct json *settings)
{
    const char *registry = npm_variable("registry");
    if (!registry && !json_get(settings, "registry"))
        registry = answered;
    if (registry)
        settings_put(hutch_arena(h), settings, "registry", registry);
    JSON_EACH (setting, settings)
        if (text_ends(setting->key, "registry") || text_equal(setting->key, "cafile"))
            setting->text = with_variables(h, setting->text);
    return json_string(json_get(settings, "registry"));
}

/* Reads npm's own file and the global one. Returns false if the sandbox could have written one. */
static bool add_system_files(struct npm *npm, const struct toolchain *toolchain, const char *real,
                             const struct json *user, struct json *settings)
{
    struct memory *memory = npm->memory;
    struct arena *arena = hutch_arena(memory->h);
    const char *package = real ? path_parent(arena, path_parent(arena, real)) : NULL;
    bool trusted =
        !package || config_add(memory, toolchain, path_join(arena, package, "npmrc"), settings);
    if (!npm->global)
        npm->global = global_file(memory->h, package, user, settings);
    npm->prefix = path_setting(memory->h, "prefix", user, settings);
    return (!npm->global || config_add(memory, toolchain, npm->global, settings)) && trusted;
}

void npm_plan(struct npm *npm, const struct lookup *lookup, const struct toolchain *toolchain,
              struct json *settings)
{
    struct memory *memory = npm->memory = lookup->memory;
    hutch *h = memory->h;
    const char *program = lookup_find(lookup, "npm", NULL), *found = program;
    const char *real = likely_npm(lookup, &found), *usual = NULL;
    if (real || toolchain->program)
        usual = default_registry(memory, real ? real : lookup_real(lookup, toolchain->program));
    bool certain = !program || (usual && found == program && !lookup_is_shim(lookup, program));
    const struct json *answer = certain ? NULL : recall_answer(npm, toolchain, program);

    struct json user = {.type = JSON_OBJECT};
    bool trusted = config_add_all(memory, toolchain, &user);
    npm->global = json_string(json_get(answer, "global"));
    trusted &= add_system_files(npm, toolchain, real, &user, settings);
    settings_merge(settings, &user, false);
    const char *answered = trusted ? json_string(json_get(answer, "registry")) : NULL;
    npm->key = trusted ? npm->key : NULL;
    const char *named = settle_registries(h, answered, settings);
    npm->registry = named ? settings_scrub(hutch_arena(h), named, &(struct scrub){0}) : usual;
    if (answered || (!named && usual))
        mirrors_allow_url(h, answered ? answered : usual);
}

/* nvm refuses to work with a prefix in a variable or in ~/.npmrc, so it goes in a global file of
 * our own, unless that would replace one of the system's. */
void npm_plan_prefix(const struct npm *npm, const char *folder)
{
    hutch *h = npm->memory->h;
    if (npm->prefix && hutch_access(h, npm->prefix) >= HUTCH_COPY)
        return;
    bool shown = npm->global && !path_within(npm->global, hutch_fact(h, "home")) &&
                 path_exists(npm->global) && hutch_access(h, npm->global) != HUTCH_HIDDEN;
    hutch_setenv(h, "npm_config_globalconfig", shown ? npm->global : GLOBAL_INSIDE, 0);
    if (shown) {
        hutch_setenv(h, "npm_config_prefix", folder, 0);
        return;
    }
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, "prefix=");
    buffer_add_json(&text, folder);
    buffer_add_text(&text, "\n");
    hutch_text_file(h, GLOBAL_INSIDE, text.bytes, HUTCH_WRITE);
}

/* The jobs use the plugin's arena and memory, which nothing else does while the command runs. */
static int32_t read_answer(hutch *h, void *data)
{
    struct npm *npm = data;
    const struct json *lines = lines_env(hutch_arena(h), npm->answer, strlen(npm->answer), NULL);
    const char *registry = json_string(json_get(lines, "registry"));
    const char *global = json_string(json_get(lines, "globalconfig"));
    if (global && (global[0] != '/' || hutch_steered(h, global)))
        return 0;
    npm->answered = registry ? settings_scrub(hutch_arena(h), registry, &(struct scrub){0}) : NULL;

    auto_buffer struct buffer text = {0};
    buffer_printf(&text, "{\"stamp\": \"%s\", \"registry\": ", stamp_of_path(h, global));
    buffer_add_json(&text, npm->answered);
    buffer_add_text(&text, ", \"global\": ");
    buffer_add_json(&text, global);
    memory_put(npm->memory, npm->key, npm->stamp, hutch_format(h, "%s}", text.bytes));
    return 0;
}

static int32_t save_answer(hutch *h, void *memory)
{
    (void)h;
    memory_save(memory);
    return 0;
}

static int32_t take_answer(hutch *h, void *data)
{
    const struct npm *npm = data;
    if (npm->answered && !text_equal(npm->answered, npm->registry) && !*hutch_option(h, "network"))
        mirrors_allow_url(h, npm->answered);
    return hutch_work(h, save_answer, NULL, npm->memory);
}

static int32_t hear_npm(hutch *h, int32_t fd, void *data)
{
    struct npm *npm = data;
    char block[4096];
    ssize_t count = read(fd, block, sizeof block);
    if (count > 0 && strlen(npm->answer) < ANSWER_MAX) {
        npm->answer = hutch_format(h, "%s%.*s", npm->answer, (int)count, block);
        return 0;
    }
    hutch_watch_fd(h, fd, NULL, NULL);
    close(fd);
    return hutch_work(h, read_answer, take_answer, npm);
}

/* npm gets no place for its cache or logs. The variables that are removed can load code from a
 * project. */
static int32_t ask(hutch *h, void *data)
{
    const struct hutch_program program = {
        .argv = LIST("npm", "config", "get", "registry", "globalconfig", "--cache=/dev/null/npm",
                     "--logs-max=0", "--no-update-notifier"),
        .env = LIST("NODE_DISABLE_COMPILE_CACHE=1", "NODE_OPTIONS", "NODE_PATH"),
        .seconds = ASK_SECONDS,
    };
    int32_t fd = hutch_spawn(h, &program);
    if (fd >= 0)
        hutch_watch_fd(h, fd, hear_npm, data);
    return 0;
}

void npm_prepare(struct npm *npm)
{
    npm->answer = "";
    if (npm->key)
        hutch_after(npm->memory->h, ASK_DELAY_MS, ask, npm);
}
