#include "launch.h"

#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/judge.h"
#include "plan/stages.h"
#include "policy/layer.h"
#include "policy/trust.h"

static struct document *add_file(struct launch *launch, enum layer layer)
{
    struct policy_file *file = ARENA_PUSH(&launch->arena, launch->files, launch->file_count);
    file->layer = layer;
    return &file->document;
}

static int add_plugin_folder(struct launch *launch, const char *folder, bool typed)
{
    const struct places *places = &launch->places;
    /* A file's gets its note with the other settings. */
    const char *verdict = ceiling_on_option(&launch->ceiling, "plugin-dir");
    if (verdict)
        return typed ? ceiling_refuse(&launch->ceiling, "command line", verdict, "--plugin-dir")
                     : 0;
    folder = path_expand(&launch->arena, folder, places->home, places->project);
    if (!path_is_folder(folder))
        return fail("--plugin-dir %s: no such folder", folder);
    return catalog_add_folder(&launch->loader.catalog, path_real(&launch->arena, folder));
}

static int add_user_file(struct launch *launch, const char *path, unsigned flags)
{
    struct document *document = add_file(launch, LAYER_USER);
    if (document_load(&launch->arena, path, flags, document) < 0)
        return FAILED;
    const struct json *folders = json_get(document->root, "plugin-dir");
    for (const char *const *folder = json_strings(&launch->arena, folders); *folder; folder++) {
        /* A relative one would let each project choose code that runs on the host. */
        if (**folder != '/' && !text_after(*folder, "~/"))
            return fail_at(document, folders->place, "a plugin folder must start with / or ~/");
        if (add_plugin_folder(launch, *folder, false) < 0)
            return FAILED;
    }
    return 0;
}

static int read_arguments(struct launch *launch, const char *const *words, bool scouting)
{
    settings_init(&launch->settings, &launch->arena);
    if (catalog_declare(&launch->loader.catalog, &launch->settings) < 0)
        return FAILED;
    return arguments_parse(&launch->settings, &launch->loader.catalog.spellings, words, scouting,
                           &launch->arguments);
}

/* These two options bring plugins, which the rest of the command line may depend on. */
static int scout(struct launch *launch, const char *const *words)
{
    const char *const *word = words;
    while (*word && !text_after(*word, "--config") && !text_after(*word, "--plugin-dir"))
        word++;
    if (!*word)
        return 0;
    if (read_arguments(launch, words, true) < 0)
        return FAILED;
    EACH_VALUE (value, settings_find(&launch->settings, "config"))
        if (add_user_file(launch, value->text, DOCUMENT_STREAM) < 0)
            return FAILED;
    EACH_VALUE (value, settings_find(&launch->settings, "plugin-dir"))
        if (add_plugin_folder(launch, value->text, true) < 0)
            return FAILED;
    return 0;
}

int launch_open(struct launch *launch, const char *const *words, bool bare)
{
    struct arena *arena = &launch->arena;
    const struct places *places = &launch->places;
    launch->ceiling.arena = arena;
    if (places_find(arena, &launch->places) < 0 ||
        (!bare && ceiling_load(&launch->ceiling, arena) < 0))
        return FAILED;
    plan_init(&launch->plan, arena, places, &launch->ceiling);
    if (judge_open(&launch->plan) < 0)
        return FAILED;

    launch->loader.settings = &launch->settings;
    launch->loader.plan = &launch->plan;
    launch->loader.catalog =
        (struct catalog){.arena = arena, .ceiling = &launch->ceiling, .places = places};
    if (catalog_add_folder(&launch->loader.catalog, places->system_plugins) < 0 ||
        catalog_add_folder(&launch->loader.catalog, places->user_plugins) < 0 ||
        (!bare && add_user_file(launch, places->config_file, DOCUMENT_OPTIONAL) < 0) ||
        scout(launch, words) < 0 || read_arguments(launch, words, false) < 0)
        return FAILED;
    for (size_t i = 0; i < launch->loader.catalog.count; i++)
        launch->loader.catalog.all[i]->loader = &launch->loader;
    return catalog_order(&launch->loader.catalog);
}

static int add_foreign_file(struct launch *launch, struct plugin *plugin, enum layer layer)
{
    const struct json *names = json_get(plugin->manifest.root, "translates");
    const char *name = json_string(json_get(names, layer == LAYER_USER ? "user" : "project"));
    if (!name)
        return 0;
    if (layer == LAYER_USER)
        name = path_expand(&launch->arena, name, launch->places.home, launch->places.home);
    struct document document;
    unsigned flags = DOCUMENT_OPTIONAL | (layer == LAYER_USER ? 0 : DOCUMENT_NO_LINK);
    if (document_read(&launch->arena, name, flags, &document) < 0)
        return FAILED;
    if (!document.text)
        return 0;
    if (plugin_translate(plugin, &document) < 0)
        return FAILED;
    *add_file(launch, layer) = document;
    if (layer == LAYER_USER) {
        /* hutch's own files are the stronger. */
        struct policy_file added = launch->files[launch->file_count - 1];
        memmove(launch->files + 1, launch->files, (launch->file_count - 1) * sizeof added);
        launch->files[0] = added;
    }
    return 0;
}

int launch_find_files(struct launch *launch)
{
    bool clean = settings_on(&launch->settings, "clean");
    launch->loader.phase = PHASE_TRANSLATE;
    for (size_t i = 0; i < launch->loader.catalog.count; i++)
        if (add_foreign_file(launch, launch->loader.catalog.all[i], LAYER_USER) < 0 ||
            (!clean &&
             add_foreign_file(launch, launch->loader.catalog.all[i], LAYER_UNTRUSTED) < 0))
            return FAILED;
    return clean
               ? 0
               : document_load(&launch->arena, PROJECT_POLICY, DOCUMENT_OPTIONAL | DOCUMENT_NO_LINK,
                               add_file(launch, LAYER_UNTRUSTED));
}

static bool in_trusted_folder(struct launch *launch)
{
    struct arena *arena = &launch->arena;
    const struct places *places = &launch->places;
    for (const struct policy_file *file = launch->files; file->layer == LAYER_USER; file++) {
        const struct json *folders = json_get(file->document.root, "trusted-folders");
        for (const char *const *folder = json_strings(arena, folders); *folder; folder++)
            if ((**folder == '/' || path_within(*folder, "~")) &&
                path_within(places->project,
                            path_real(arena, path_expand(arena, *folder, places->home, "/"))))
                return !ceiling_on_option(&launch->ceiling, "trusted-folders");
    }
    return false;
}

static void judge_trust(struct launch *launch, struct policy_file *file)
{
    if (file->layer != LAYER_UNTRUSTED || !file->document.root)
        return;
    enum trust trust = trust_check(&launch->places, &file->document);
    bool by_folder = trust != TRUST_GIVEN && in_trusted_folder(launch);
    if (by_folder && trust_was_open(&launch->places, file->document.path))
        say("a sandbox could have written %s, so \"trusted-folders\" does not cover it",
            file->document.path);
    else if (trust == TRUST_GIVEN || by_folder)
        file->layer = LAYER_PROJECT;
    else if (trust == TRUST_OUTDATED)
        say("%s has changed since you trusted it", file->document.path);
}

static const char *const *choose_command(struct launch *launch)
{
    struct arguments *arguments = &launch->arguments;
    bool named = !arguments->subcommand || text_equal(arguments->subcommand, "status");
    if (named && arguments->words.count)
        return arguments->words.items;
    for (size_t i = launch->file_count; i-- > 0;) {
        const struct json *words = json_get(launch->files[i].document.root, "command");
        if (launch->files[i].layer != LAYER_UNTRUSTED && *json_strings(&launch->arena, words))
            return json_strings(&launch->arena, words);
    }
    struct strings shell = {0};
    const char *name = getenv("SHELL");
    strings_add(&launch->arena, &shell, name && *name ? name : "sh");
    return shell.items;
}

int launch_settle(struct launch *launch)
{
    if (launch_find_files(launch) < 0)
        return FAILED;
    for (size_t i = 0; i < launch->file_count; i++)
        judge_trust(launch, &launch->files[i]);
    launch->plan.command = choose_command(launch);
    const char *name = path_name(launch->plan.command[0]);
    for (size_t i = 0; i < launch->file_count; i++) {
        const struct policy_file *file = &launch->files[i];
        if (layer_apply(&launch->settings, &file->document, file->document.root, file->layer,
                        name) < 0)
            return FAILED;
    }
    if (ceiling_enforce(&launch->ceiling, &launch->settings, name) < 0 ||
        ceiling_filter(&launch->ceiling, &launch->settings) < 0)
        return FAILED;
    return plugins_settle(&launch->loader);
}

/* Whatever decides the next launch is out of this one's reach. */
static int protect_policy(struct launch *launch)
{
    struct plan *plan = &launch->plan;
    for (size_t i = 0; i < launch->file_count; i++) {
        const struct document *document = &launch->files[i].document;
        if (document->text && !text_after(document->path, "/dev/"))
            plan_protect(plan, path_expand(plan->arena, document->path, plan->places->home,
                                           plan->places->project));
    }
    if (settings_on(&launch->settings, "clean"))
        plan_protect(plan, path_join(plan->arena, plan->places->project, PROJECT_POLICY));
    for (size_t i = 0; i < launch->loader.catalog.folders.count; i++)
        plan_protect(plan, launch->loader.catalog.folders.items[i]);
    /* A plugin's author may have linked its file into their project. */
    for (size_t i = 0; i < launch->loader.catalog.count; i++)
        for (const char *const *end = LIST(".so", ".json");
             *end && !launch->loader.catalog.all[i]->system; end++)
            plan_protect(plan, plugin_file(plan->arena, launch->loader.catalog.all[i], *end));
    return plan_hide_own_things(plan);
}

static int plan_in_stages(struct launch *launch)
{
    struct plan *plan = &launch->plan;
    const struct settings *settings = &launch->settings;
    launch->loader.phase = PHASE_PLAN;
    if (plugins_grant(&launch->loader) < 0 || plan_system(plan, settings) < 0 ||
        plan_maps(plan, settings) < 0 || plan_command(plan) < 0 || plan_masks(plan, settings) < 0 ||
        plugins_plan(&launch->loader) < 0)
        return FAILED;
    jail_draft(&launch->jail, plan, launch->loader.mapper != NULL);
    if (plugins_planned(&launch->loader) < 0)
        return FAILED;
    struct mount home = {MOUNT_BIND, .source = plan->places->home, .requester.cause.user = true};
    size_t searched = plan->pattern_count;
    if (!settings_on(settings, "private-home"))
        plan_mask_map(plan, settings, &home);
    for (size_t i = 0; i < plan->mount_count; i++)
        plan_mask_map(plan, settings, plan->mounts[i]);
    if (plan_search(plan, searched) < 0)
        return FAILED;
    /* Plugins may have implied settings of these. */
    if (plan_network(plan, settings) < 0 || plan_surroundings(plan) < 0 ||
        plan_environment(plan, settings) < 0 || plan_limits(plan, settings) < 0)
        return FAILED;
    plan_names(plan);
    return protect_policy(launch) < 0 ? FAILED : plan_finish(plan);
}

int launch_plan(struct launch *launch)
{
    pthread_mutex_lock(&launch->loader.lock);
    int result = plan_in_stages(launch);
    pthread_mutex_unlock(&launch->loader.lock);
    return result;
}

void launch_tell_refusal(struct launch *launch)
{
    const char *reason = ceiling_take_refusal(&launch->ceiling);
    const char *subcommand = launch->arguments.subcommand;
    if (!reason || (subcommand && !text_equal(subcommand, "allow")) ||
        settings_on(&launch->settings, "dry-run"))
        return;
    if (launch->plan.command || ceiling_enforce(&launch->ceiling, &launch->settings, NULL) == 0)
        plugins_tell_refusal(&launch->loader, reason);
}

static int note_unless_read_only(struct launch *launch, const char *name)
{
    const char *path = path_join(&launch->arena, launch->places.project, name);
    const struct cover *cover = table_get(&launch->plan.cover_by_path, path);
    bool read_only = cover && cover->kind >= HUTCH_PIN && path_exists(path);
    return read_only ? 0 : trust_note_open(&launch->places, name);
}

int launch_note_open_policy(struct launch *launch)
{
    if (!in_trusted_folder(launch) ||
        plan_access(&launch->plan, launch->places.project) < HUTCH_COPY)
        return 0;
    int result =
        trust_note_open(&launch->places, ".") | note_unless_read_only(launch, PROJECT_POLICY);
    EACH_PLUGIN (plugin, &launch->loader) {
        const struct json *names = json_get(plugin->manifest.root, "translates");
        const char *name = json_string(json_get(names, "project"));
        result |= name ? note_unless_read_only(launch, name) : 0;
    }
    return result;
}
