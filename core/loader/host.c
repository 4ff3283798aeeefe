/* The table, and the calls that do not add to the plan. */
#include "loader/host.h"

#include <fcntl.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/links.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "loader/plugins.h"
#include "loader/program.h"
#include "loader/service.h"
#include "supervisor/supervisor.h"

bool host_admits(hutch *h, const char *call, unsigned phases, bool valid)
{
    struct launch *launch = launch_of(h);
    if (valid && launch->phase & phases)
        return true;
    say("the plugin \"%s\" called %s %s", plugin_of(h)->name, call,
        valid ? "in the wrong phase" : "with a wrong argument");
    launch->failed = true;
    return false;
}

int32_t host_binding(hutch *h, int result)
{
    if (result == FAILED && launch_of(h)->phase != PHASE_RUN)
        launch_of(h)->failed = true;
    return result;
}

static const char *const *host_option(hutch *h, const char *name)
{
    const struct setting *setting = settings_find(&launch_of(h)->settings, name);
    return setting ? setting_texts(&launch_of(h)->arena, setting) : NULL;
}

static int32_t host_option_source(hutch *h, const char *name)
{
    const struct setting *setting = settings_find(&launch_of(h)->settings, name);
    if (!setting || !setting->count)
        return HUTCH_UNSET;
    enum layer layer = setting_strongest(setting)->layer;
    if (layer == LAYER_IMPLIED)
        return HUTCH_FROM_PLUGIN;
    return layer == LAYER_TYPED ? HUTCH_FROM_COMMAND_LINE : HUTCH_FROM_FILE;
}

static const char *host_fact(hutch *h, const char *name)
{
    const struct launch *launch = launch_of(h);
    const struct places *places = &launch->places;
    const struct {
        const char *name, *value;
        bool own;
    } facts[] = {
        {"project", places->project},
        {"home", places->home},
        {"user", places->user},
        {"run", places->run},
        {"command", launch->command ? path_name(launch->command[0]) : NULL},
        {"program", launch->plan.program},
        {"data", plugin_of(h)->folder, true},
        {"config", places->config, true},
        {"state", places->state, true},
        {"cache", places->cache, true},
    };
    for (size_t i = 0; i < COUNT(facts); i++)
        if (text_equal(facts[i].name, name))
            return facts[i].own ? plugin_folder(plugin_of(h), facts[i].value) : facts[i].value;
    return NULL;
}

static int32_t host_access(hutch *h, const char *path)
{
    auto_arena struct arena scratch = {0};
    return path ? plan_access(&launch_of(h)->plan, host_resolve(&scratch, path, NULL))
                : HUTCH_HIDDEN;
}

static const char *const *host_guarded(hutch *h, uint32_t kind)
{
    const struct plan *plan = &launch_of(h)->plan;
    struct strings paths = {0};
    for (size_t i = 0; i < plan->cover_count; i++)
        if (plan->covers[i]->kind == kind)
            strings_add(plan->arena, &paths, plan->covers[i]->path);
    return strings_list(&paths);
}

static void host_report(hutch *h, uint32_t level, const char *text)
{
    if (launch_shows(launch_of(h), level))
        say("%s", text ? text : "");
    launch_of(h)->failed |= level >= HUTCH_FAILURE;
}

static int32_t host_emit(hutch *h, const char *type, const char *fields)
{
    auto_arena struct arena scratch = {0};
    struct json_error error;
    const struct json *object =
        fields ? json_parse(&scratch, fields, strlen(fields), &error) : NULL;
    bool valid = type && object && object->type == JSON_OBJECT && !json_get(object, "event") &&
                 !json_get(object, "plugin");
    if (!host_admits(h, "emit", PHASE_RUN | PHASE_FINISH, valid))
        return -EINVAL;
    auto_buffer struct buffer members = {0};
    buffer_printf(&members, "\"plugin\":\"%s\"", plugin_of(h)->name);
    JSON_EACH (member, object) {
        buffer_add_text(&members, ",");
        buffer_add_json(&members, member->key);
        buffer_add_text(&members, ":");
        json_write(&members, member, 0);
    }
    events_emit(launch_of(h)->supervisor, type, "%s", members.bytes);
    return 0;
}

static int32_t host_verdict(hutch *h, const char *host, uint32_t allow)
{
    if (!host_admits(h, "verdict", PHASE_RUN, host))
        return -EINVAL;
    return network_verdict(launch_of(h)->supervisor, host, allow, plugin_of(h)->name);
}

static int32_t host_put_secret(hutch *h, const char *name, const char *value)
{
    if (!host_admits(h, "put_secret", PHASE_PREPARE, name && value))
        return -EINVAL;
    struct arena *arena = &launch_of(h)->arena;
    table_put(arena, &launch_of(h)->secrets, arena_strdup(arena, name), arena_strdup(arena, value));
    return 0;
}

static const char *host_get_secret(hutch *h, const char *name)
{
    if (!host_admits(h, "get_secret", PHASE_PREPARE | PHASE_RUN, name))
        return NULL;
    const char *value = table_get(&launch_of(h)->secrets, name);
    if (!value)
        value = table_get(&launch_of(h)->plan.given, name);
    return value ? value : getenv(name);
}

static const char *host_which(hutch *h, const char *name)
{
    return name ? program_find(&launch_of(h)->plan, name) : NULL;
}

static bool is_program(const struct hutch_program *program)
{
    return program && program->argv && program->argv[0];
}

static int32_t host_run(hutch *h, const struct hutch_program *program, const char **output,
                        const char **errors)
{
    if (!host_admits(h, "run", ~0U, is_program(program)))
        return -EINVAL;
    return program_run(&launch_of(h)->plan, program, output, errors);
}

static int32_t host_spawn(hutch *h, const struct hutch_program *program)
{
    if (!host_admits(h, "spawn", PHASE_RUN, is_program(program)))
        return -EINVAL;
    return program_spawn(&launch_of(h)->plan, &launch_of(h)->supervisor->loop, program);
}

static int32_t host_service(hutch *h, const char *name, const char *const *readable)
{
    if (!host_admits(h, "service", PHASE_PREPARE | PHASE_RUN, name && plugin_of(h)->hooks.serve))
        return -EINVAL;
    return service_start(plugin_file(&launch_of(h)->arena, plugin_of(h), ".so"), name, readable);
}

static int32_t host_watch_fd(hutch *h, int32_t fd, hutch_ready ready, void *data)
{
    if (!ready && !launch_of(h)->supervisor)
        return 0;
    if (ready && !host_admits(h, "watch_fd", PHASE_PREPARE | PHASE_RUN, fd >= 0))
        return -EINVAL;
    return events_watch_fd(launch_of(h)->supervisor, plugin_of(h), fd, ready, data);
}

static int32_t host_open_inside(hutch *h, const char *path)
{
    if (!host_admits(h, "open_inside", PHASE_RUN | PHASE_FINISH, path))
        return -EINVAL;
    int root = launch_of(h)->supervisor->jail.root;
    if (root < 0)
        return -ENOENT;
    /* The host may just have replaced a shadowed file, which takes the link to the copy away. */
    auto_arena struct arena scratch = {0};
    const struct cover *cover = table_get(&launch_of(h)->plan.cover_by_path, path);
    if (cover && cover->kind == HUTCH_SHADOW) {
        const char *folder = arena_printf(&scratch, INSIDE_COPIES "/%zu", cover->number);
        auto_close int made = open_in_root(root, folder, O_PATH);
        path = made < 0 ? path : path_join(&scratch, folder, path_name(path));
    }
    int fd = open_in_root(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 ? fd : -errno;
}

const struct hutch_host host_table = {
    .size = sizeof host_table,
    .option = host_option,
    .option_source = host_option_source,
    .fact = host_fact,
    .access = host_access,
    .guarded = host_guarded,
    .report = host_report,
    .emit = host_emit,
    .imply = host_imply,
    .bind = host_bind,
    .file = host_file,
    .link = host_link,
    .tmpfs = host_tmpfs,
    .overlay = host_overlay,
    .expose = host_expose,
    .guard = host_guard,
    .setenv = host_setenv,
    .syscalls = host_syscalls,
    .allow_host = host_allow_host,
    .intercept = host_intercept,
    .forward = host_forward,
    .publish = host_publish,
    .listen = host_listen,
    .verdict = host_verdict,
    .put_secret = host_put_secret,
    .get_secret = host_get_secret,
    .which = host_which,
    .run = host_run,
    .spawn = host_spawn,
    .service = host_service,
    .watch_fd = host_watch_fd,
    .open_inside = host_open_inside,
};
