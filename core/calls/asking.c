/* The calls that ask and tell. */
#include <sys/stat.h>

#include "calls/calls.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/judge.h"
#include "plan/print.h"

static const char *const *host_option(hutch *h, const char *name)
{
    const struct setting *setting = settings_find(loader_of(h)->settings, name);
    return setting ? setting_texts(plan_of(h)->arena, setting) : NULL;
}

static int32_t source_of(const struct value *value)
{
    if (!value)
        return HUTCH_UNSET;
    if (value->layer == LAYER_IMPLIED)
        return HUTCH_FROM_PLUGIN;
    return value->layer == LAYER_TYPED ? HUTCH_FROM_COMMAND_LINE : HUTCH_FROM_FILE;
}

static int32_t host_option_source(hutch *h, const char *name)
{
    const struct setting *setting = settings_find(loader_of(h)->settings, name);
    return source_of(setting ? setting_strongest(setting) : NULL);
}

static int32_t host_on_behalf(hutch *h, const char *option, const char *text)
{
    struct plugin *plugin = plugin_of(h);
    const struct setting *setting = option ? settings_find(loader_of(h)->settings, option) : NULL;
    const struct value *giver = NULL;
    for (size_t i = 0; setting && i < setting->count; i++)
        if (text_equal(setting->values[i].text, text) &&
            (!giver || value_cause(giver).user || value_cause(&setting->values[i]).enforced))
            giver = &setting->values[i];
    plugin->cause = giver ? value_cause(giver) : plugin_cause(plugin);
    if (text && !option)
        plugin->cause = (struct cause){arena_strdup(plan_of(h)->arena, text), .user = true};
    plugin->cause.user |= !plugin->system;
    return plugin->cause.enforced ? HUTCH_FROM_ORGANISATION : source_of(giver);
}

static int32_t host_overruled(hutch *h, const char *option, const char *what)
{
    if (!call_is_admitted(h, "overruled", PHASE_PLAN, what))
        return -EINVAL;
    const struct ceiling *ceiling = plan_of(h)->ceiling;
    const char *verdict =
        option ? ceiling_on_option(ceiling, option) : judge_path(plan_of(h), what, false);
    const struct setting *setting = option ? settings_find(loader_of(h)->settings, option) : NULL;
    if (!verdict && setting && setting->count &&
        setting_strongest(setting)->layer == LAYER_ORGANISATION)
        verdict = ceiling_verdict(ceiling, setting_strongest(setting)->origin);
    if (!verdict)
        return 0;
    loader_of(h)->failed |= ceiling_object(ceiling, plugin_of(h)->cause, verdict, "%s", what) < 0;
    return plugin_of(h)->cause.typed ? FAILED : 1;
}

static const char *host_fact(hutch *h, const char *name)
{
    const struct plan *plan = plan_of(h);
    const struct places *places = plan->places;
    if (text_equal(name, "plan") && plan->command)
        return plan_json(plan);
    const struct {
        const char *name, *value;
        bool own;
    } facts[] = {
        {"project", places->project},
        {"home", places->home},
        {"user", places->user},
        {"run", places->run},
        {"command", plan->command ? path_name(plan->command[0]) : NULL},
        {"program", plan->program},
        {"contact", ceiling_contact(plan->ceiling)},
        {"data", plugin_of(h)->folder, true},
        {"config", places->config, true},
        {"state", places->state, true},
        {"cache", places->cache, true},
    };
    for (size_t i = 0; i < COUNT(facts); i++)
        if (text_equal(facts[i].name, name))
            return facts[i].own ? path_join(plan->arena, facts[i].value, plugin_of(h)->name)
                                : facts[i].value;
    return NULL;
}

static int32_t host_access(hutch *h, const char *path)
{
    auto_arena struct arena scratch = {0};
    const char *real = path ? host_resolve(&scratch, path, NULL) : NULL;
    /* Only the loop changes the plan, so it need not wait for the lock to read it. */
    bool in_job = gettid() != getpid();
    if (in_job)
        pthread_mutex_lock(&loader_of(h)->lock);
    int access = real ? plan_access(plan_of(h), real) : HUTCH_HIDDEN;
    if (in_job)
        pthread_mutex_unlock(&loader_of(h)->lock);
    return access;
}

static const char *const *host_guarded(hutch *h, uint32_t kind)
{
    const struct plan *plan = plan_of(h);
    struct strings paths = {0};
    for (size_t i = 0; i < plan->cover_count; i++)
        /* A never-mapped path that shows nowhere is no reason to leave out a plugin's own file. */
        if (plan->covers[i]->kind == kind &&
            (kind != HUTCH_DENY || plan->covers[i]->requester.rank != RANK_WALL ||
             plan_cover_places(plan->arena, plan, plan->covers[i]).count))
            strings_add(plan->arena, &paths, plan->covers[i]->path);
    return strings_list(&paths);
}

/* What a mount adds to the list of that name, or NULL. */
static const char *mount_fact(const struct mount *mount, const char *name)
{
    struct stat status;
    if (text_equal(name, "sockets"))
        return mount->kind == MOUNT_SOCKET ||
                       (mount->kind == MOUNT_BIND && !mount->folder &&
                        stat(mount->source, &status) == 0 && S_ISSOCK(status.st_mode))
                   ? mount->target
                   : NULL;
    if (mount->flags & HUTCH_DEVICE)
        return text_equal(name, "devices") ? mount->target : NULL;
    const char *list = mount->kind == MOUNT_OVERLAY ? "copied"
                       : mount->flags & HUTCH_WRITE ? "writable"
                                                    : "readable";
    return mount_shows_host(mount) && text_equal(name, list) ? mount->source : NULL;
}

static void add_plan_facts(const struct plan *plan, const char *name, struct strings *out)
{
    for (size_t i = 0; i < plan->mount_count; i++) {
        const char *fact = mount_fact(plan->mounts[i], name);
        if (fact)
            strings_add(plan->arena, out, fact);
    }
    for (size_t i = 0; i < plan->port_count; i++)
        if (text_equal(name, plan->ports[i].published ? "published" : "forwarded"))
            strings_add(plan->arena, out, arena_printf(plan->arena, "%u", plan->ports[i].inside));
}

static void add_policy_facts(const struct loader *loader, const char *name, struct strings *out)
{
    struct arena *arena = loader->plan->arena;
    const struct ceiling *ceiling = loader->plan->ceiling;
    EACH_FILE (file, ceiling) {
        if (text_equal(name, "forbidden")) {
            for (const char *const *item = ceiling_list(ceiling, file, "forbid"); *item; item++)
                strings_add(arena, out, *item);
            continue;
        }
        const struct json *enforced = json_get(file->root, "enforce");
        const char *command = loader->plan->command ? path_name(*loader->plan->command) : "";
        JSON_EACH (member, enforced)
            strings_add(arena, out, member->key);
        JSON_EACH (member, json_get(json_get(enforced, "commands"), command))
            strings_add(arena, out, member->key);
    }
}

static void add_topic(const struct loader *loader, const char *name, struct strings *out)
{
    struct arena *arena = loader->plan->arena;
    EACH_PLUGIN (plugin, loader)
        if (plugin->system || !plugin->denied)
            JSON_EACH (item, json_get(json_get(plugin->manifest.root, "shares"), name))
                if (item->type == JSON_STRING)
                    strings_add(arena, out, item->text);
    for (const char *const *value = plan_topic(loader->plan, name); *value; value++)
        strings_add(arena, out, *value);
}

static const char *const *host_facts(hutch *h, const char *name)
{
    struct strings list = {0};
    if (text_equal(name, "command") && plan_of(h)->command)
        return plan_of(h)->command;
    if (list_has(
            LIST("writable", "copied", "readable", "devices", "sockets", "forwarded", "published"),
            name))
        add_plan_facts(plan_of(h), name, &list);
    else if (list_has(LIST("enforced", "forbidden"), name))
        add_policy_facts(loader_of(h), name, &list);
    else if (name)
        add_topic(loader_of(h), name, &list);
    return strings_list(&list);
}

static int32_t host_share(hutch *h, const char *topic, const char *value)
{
    if (!call_is_admitted(h, "share", ~0U, topic && value))
        return -EINVAL;
    plan_share(plan_of(h), topic, value);
    return 0;
}

static void host_report(hutch *h, uint32_t level, const char *text)
{
    if (loader_shows(loader_of(h), level))
        report_text(text ? text : "", level >= HUTCH_WARNING);
    if (level >= HUTCH_FAILURE)
        loader_of(h)->failed = true;
}

void calls_add_asking(struct hutch_host *table)
{
    table->option = host_option;
    table->option_source = host_option_source;
    table->on_behalf = host_on_behalf;
    table->overruled = host_overruled;
    table->fact = host_fact;
    table->access = host_access;
    table->guarded = host_guarded;
    table->facts = host_facts;
    table->share = host_share;
    table->report = host_report;
}
