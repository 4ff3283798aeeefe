#include "supervisor/grants.h"

#include <sys/stat.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "plan/stages.h"

/* Landlock's rules are fixed, and leave only the sandbox's own writable folders open to more. */
static int check_place(const struct plan *plan, const char *path, uint32_t flags)
{
    const struct places *places = plan->places;
    for (const char *const *own =
             LIST(places->config, places->state, places->cache, places->runs, places->user_plugins);
         *own; own++)
        if (path_within(*own, path))
            return fail("it holds hutch's own %s; name a smaller folder", *own);
    bool open = false;
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        const char *rest = path_within(mount->target, path);
        /* A read-only file, such as a hook's program, shows through the new map just the same. */
        bool same = mount->kind == MOUNT_BIND && !mount->folder && !(mount->flags | flags) &&
                    text_equal(mount->source, mount->target);
        if (rest && (*rest || mount->kind != MOUNT_BIND) && mount->kind != MOUNT_LINK && !same)
            return fail("it would hide %s inside; name a smaller folder, or start again with the "
                        "option",
                        mount->target);
        open |= mount->kind == MOUNT_TMPFS && mount->flags & HUTCH_WRITE &&
                path_within(path, mount->target);
    }
    return open ? 0
                : fail("a running sandbox can be given only paths under home or /tmp, or beside "
                       "the project; start again with the option");
}

/* What the sandbox wrote there would be out of sight, and then lost. */
static bool has_own_files(const struct keeper *keeper, const char *path)
{
    const struct plan *plan = keeper->loader->plan;
    if (mount_shows_host(plan_mount_at(plan, path)))
        return false;
    auto_close int fd = open_in_root(keeper->jail->root, path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    auto_closedir DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return fd >= 0;
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!list_has(LIST(".", ".."), entry->d_name) &&
            !table_get(&plan->mount_by_target, path_join(plan->arena, path, entry->d_name)))
            return true;
    return false;
}

static int plan_map(struct keeper *keeper, struct grant *grant)
{
    const char *option = grant->option, *given = grant->value;
    struct plan *plan = keeper->loader->plan;
    uint32_t flags = text_equal(option, "rw-map") ? HUTCH_WRITE : 0;
    const char *path = host_resolve(plan->arena, given, NULL);
    if (text_equal(plan_host_path(plan->arena, plan, path), path) &&
        plan_mount_at(plan, path)->flags >= flags)
        return 0;
    if (plan->wrapper.count)
        return fail("the plugin \"%s\" wraps the command, so a new map does not reach it; start "
                    "again with the option",
                    plan->wrapped_by);
    if (check_place(plan, path, flags) < 0)
        return FAILED;
    if (has_own_files(keeper, path))
        return fail("the sandbox has files of its own at %s; move them there first", path);

    grant->mount_count = plan->mount_count;
    if ((grant->replaced = table_get(&plan->mount_by_target, path))) {
        grant->before = *grant->replaced;
        grant->replaced->requester = CORE;
    }
    struct requester user = requester_of_value(&(struct value){given, LAYER_TYPED, "hutch allow"});
    if (plan_bind(plan, user, given, path, flags) < 0)
        return FAILED;
    grant->map = plan_mount_at(plan, plan_resolve(plan->arena, plan, path, true));
    for (size_t i = 0, count = plan->protected.count; i < count; i++)
        plan_protect(plan, plan->protected.items[i]);
    plan_mask_map(plan, keeper->loader->settings, grant->map);
    return 0;
}

static void unplan_map(struct loader *loader, const struct grant *grant)
{
    struct plan *plan = loader->plan;
    pthread_mutex_lock(&loader->lock);
    if (grant->replaced)
        *grant->replaced = grant->before;
    while (plan->mount_count > grant->mount_count) {
        table_put(plan->arena, &plan->mount_by_target, plan->mounts[--plan->mount_count]->target,
                  NULL);
        plan->mounts[plan->mount_count] = NULL;
    }
    pthread_mutex_unlock(&loader->lock);
}

static int begin(struct keeper *keeper, struct grant *grant)
{
    const char *option = grant->option, *value = grant->value;
    struct loader *loader = keeper->loader;
    const struct setting *setting = settings_find(loader->settings, option);
    if (!setting || !(setting->option.flags & LIVE) ||
        (!setting->option.plugin && !list_has(LIST("map", "rw-map"), option)))
        return fail("that cannot be given to a running sandbox");
    if (settings_on(loader->settings, "lockdown"))
        return fail("it is in --lockdown");
    const struct ceiling *ceiling = loader->plan->ceiling;
    const char *verdict = ceiling_on_value(ceiling, loader->settings, &setting->option,
                                           &(struct value){value, LAYER_TYPED});
    if (verdict)
        return ceiling_refuse(ceiling, "hutch allow", verdict, "--%s", option);
    if (!setting->option.plugin)
        return plan_map(keeper, grant);
    grant->owner = catalog_find(&loader->catalog, setting->option.plugin);
    if (plugin_load(grant->owner) < 0)
        return FAILED;
    return grant->owner->hooks.granted
               ? 0
               : fail("the plugin \"%s\" has no hook for that", grant->owner->name);
}

static int tell_plugins(const struct loader *loader, struct grant *grant)
{
    for (; grant->told < loader->catalog.count; grant->told++) {
        struct plugin *plugin = loader->catalog.all[grant->told];
        if (!plugin->hooks.granted || !(grant->map ? plugin->active : plugin == grant->owner))
            continue;
        int32_t result = plugin->hooks.granted(&plugin->handle, grant->option,
                                               grant->map ? grant->map->source : grant->value);
        if (result == -EINPROGRESS && !loader->failed)
            return result;
        if (plugin_returned(plugin, "granted", result) < 0)
            return FAILED;
    }
    return 0;
}

int grant_prepare(struct keeper *keeper, struct grant *grant)
{
    struct loader *loader = keeper->loader;
    bool failed = loader->failed;
    pthread_mutex_lock(&loader->lock);
    int result = !grant->begun && begin(keeper, grant) < 0 ? FAILED : tell_plugins(loader, grant);
    grant->begun = true;
    pthread_mutex_unlock(&loader->lock);
    loader->failed = failed;
    return result;
}

void grant_end(struct keeper *keeper, struct events *events, const struct grant *grant, bool given)
{
    if (grant->mount_count && !given)
        unplan_map(keeper->loader, grant);
    if (grant->mount_count)
        keeper_arm(keeper);
    const char *refusal = ceiling_take_refusal(keeper->loader->plan->ceiling);
    const char *text = quoted(keeper->loader->plan->arena, refusal ? refusal : grant->value);
    if (refusal)
        events_emit(events, "forbidden", "\"reason\":%s", text);
    else if (given)
        events_emit(events, "granted", "\"option\":\"%s\",\"value\":%s,\"by\":\"user\"",
                    grant->option, text);
}
