#include "npm.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "programs.h"
#include "route.h"
#include "settings.h"

enum { MEMORY_MAX = 16 * 1024, ASK_SECONDS = 30 };

/* A file of the plugin's state, which no sandbox can write. */
struct memory {
    const char *path, *text;
};

struct answer {
    const char *registry; /* NULL if npm would not say */
    const char *global;   /* the path of npm's global configuration, or NULL */
};

static void stamp_file(struct buffer *stamp, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        buffer_printf(stamp, "%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                      (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    buffer_add_text(stamp, ";");
}

/* Changes with npm, node, and every file but the global one that npm or its shims read. */
static const char *stamp_installation(hutch *h, const struct json *entry, const char *npm,
                                      const char *node)
{
    auto_buffer struct buffer stamp = {0};
    stamp_file(&stamp, npm);
    stamp_file(&stamp, node);
    const char *package = path_parent(hutch_arena(h), path_parent(hutch_arena(h), npm));
    stamp_file(&stamp, path_join(hutch_arena(h), package, "npmrc"));
    for (const char *const *key = LIST("read", "ask-npm"); *key; key++) {
        struct strings files = table_paths(h, entry, *key);
        for (size_t i = 0; i < files.count; i++)
            stamp_file(&stamp, files.items[i]);
    }
    return arena_copy(hutch_arena(h), stamp.bytes, stamp.size);
}

static const char *stamp_all(hutch *h, const char *installation, const char *global)
{
    auto_buffer struct buffer stamp = {0};
    stamp_file(&stamp, global);
    return hutch_format(h, "%s%s", installation, buffer_text(&stamp));
}

/* Each npm, and each set of the variables that bear on the answer, has a file of its own. */
static const char *memory_path(hutch *h, const char *npm)
{
    static const char *const prefixes[] = {
        "npm_config_registry=", "npm_config_userconfig=", "npm_config_globalconfig=",
        "npm_config_prefix=", "PREFIX="};
    uint64_t hash = text_hash(npm);
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT(prefixes); i++)
            if (strncasecmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                hash += text_hash(*variable);
    return hutch_format(h, "%s/npm-%016" PRIx64 ".json", hutch_fact(h, "state"), hash);
}

static bool recall(hutch *h, const char *path, const char *installation, struct answer *answer)
{
    char *text = NULL;
    size_t size = 0;
    if (file_read(hutch_arena(h), path, 0, MEMORY_MAX, &text, &size) < 0)
        return false;
    const struct json *root = json_parse(hutch_arena(h), text, size, &(struct json_error){0});
    const struct json *version = json_get(root, "version");
    answer->registry = json_string(json_get(root, "registry"));
    answer->global = json_string(json_get(root, "global"));
    return version && text_equal(version->text, "1") &&
           text_equal(json_string(json_get(root, "stamp")),
                      stamp_all(h, installation, answer->global));
}

static void plan_memory(hutch *h, const char *path, const char *installation,
                        const struct answer *answer)
{
    auto_buffer struct buffer text = {0};
    buffer_printf(&text, "{\"version\": 1, \"stamp\": \"%s\", \"registry\": ",
                  stamp_all(h, installation, answer->global));
    buffer_add_json(&text, answer->registry);
    buffer_add_text(&text, ", \"global\": ");
    buffer_add_json(&text, answer->global);
    buffer_add_text(&text, "}\n");
    struct memory *memory = h->data = arena_alloc(hutch_arena(h), sizeof *memory);
    *memory = (struct memory){path, arena_strdup(hutch_arena(h), text.bytes)};
}

static bool is_planted(hutch *h, const char *path)
{
    struct route route;
    return path && route_follow(h, path, &route) == -EXDEV;
}

/* Returns npm's exit status, or a negative errno. Planning may not write, so npm gets no place for
 * its cache or its logs. The variables that are removed can load code from a project. */
static int32_t ask(hutch *h, struct answer *answer)
{
    const struct hutch_program npm = {
        .argv = LIST("npm", "config", "get", "registry", "globalconfig", "--cache=/dev/null/npm",
                     "--logs-max=0", "--no-update-notifier"),
        .env = LIST("NODE_DISABLE_COMPILE_CACHE=1", "NODE_OPTIONS", "NODE_PATH"),
        .seconds = ASK_SECONDS,
    };
    const char *output = NULL;
    int32_t status = hutch_run(h, &npm, &output, NULL);
    struct json lines = {.type = JSON_OBJECT};
    if (status == 0)
        format_env.read(hutch_arena(h), output, &lines);
    const char *registry = json_string(json_get(&lines, "registry"));
    answer->registry =
        registry ? settings_scrub(hutch_arena(h), registry, &(struct strings){0}) : NULL;
    answer->global = json_string(json_get(&lines, "globalconfig"));
    return status;
}

/* npm refuses to print a URL that holds a password. ~/.npmrc is read in any case. */
static const char *registry_variable(void)
{
    const char *value = hutch_getenv("npm_config_registry");
    return value ? value : hutch_getenv("NPM_CONFIG_REGISTRY");
}

const char *npm_registry(hutch *h, const struct json *entry, const struct strings *folders)
{
    struct strings files = table_paths(h, entry, "read");
    for (size_t i = 0; i < files.count; i++)
        if (is_planted(h, files.items[i]))
            return registry_variable();
    const char *npm = programs_find(h, folders, "npm");
    if (!npm)
        return registry_variable();
    npm = path_real(hutch_arena(h), npm);

    const char *path = memory_path(h, npm);
    const char *installation = stamp_installation(h, entry, npm, programs_find(h, folders, "node"));
    struct answer answer = {0};
    if (!recall(h, path, installation, &answer)) {
        int32_t status = ask(h, &answer);
        if (is_planted(h, answer.global))
            return registry_variable();
        if (status >= 0)
            plan_memory(h, path, installation, &answer);
    }
    if (!answer.registry)
        hutch_say(h, HUTCH_DETAIL, "`npm config get registry` gave no answer");
    return answer.registry ? answer.registry : registry_variable();
}

void npm_remember(hutch *h)
{
    const struct memory *memory = h->data;
    if (!memory)
        return;
    int result = folder_make(hutch_fact(h, "state"));
    if (result == 0)
        result = file_replace(memory->path, memory->text, strlen(memory->text), 0600);
    if (result < 0)
        hutch_say(h, HUTCH_DETAIL, "save %s: %s; npm will be asked again", memory->path,
                  strerror(-result));
}
