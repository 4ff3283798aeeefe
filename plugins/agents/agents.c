/* Gives a known agent what its preset lists: state, key, hosts and what its own tools need. */
#include "accepted.h"
#include "additions.h"
#include "guard_lists.h"
#include "helpers/links.h"
#include "keys.h"
#include "names.h"
#include "options.h"
#include "private.h"
#include "sealing.h"
#include "shared.h"

struct agent {
    struct preset preset;
    struct store store;
    struct setup setup;
    struct accepted accepted;
    bool is_exposed; /* the sandbox can write the host's own settings */
    bool is_private;
    struct private_state private;
    struct shared shared;
};

/* Turns `nested` on, or says why it stays off. */
static const char *nest(hutch *h)
{
    if (geteuid() == 0)
        return "root cannot nest sandboxes";
    int32_t result = hutch_imply(h, "nested", "true", HUTCH_OPTIONAL);
    if (result == -ENOENT)
        return "the nested plugin is not installed";
    if (result < 0)
        return "the organisation's policy does not allow --nested";
    return hutch_enabled(h, "nested") ? NULL : "--nested is turned off";
}

static bool turns_sandbox_on(const struct setup *setup)
{
    for (size_t i = 0; i < setup->source_count; i++) {
        const struct source *source = &setup->sources[i];
        struct changes found =
            keys_find(hutch_arena(setup->h), source->tree, json_get(source->rules, "sandbox"));
        if (found.count)
            return json_true(found.items[0].before);
    }
    return false;
}

static void plan_nesting(hutch *h, const struct setup *setup)
{
    const struct preset *preset = setup->preset;
    const char *obstacle = json_true(json_get(preset->root, "nested")) ? nest(h) : NULL;
    const char *advice = preset_text(preset->root, "nested-advice");
    if (!obstacle && !hutch_enabled(h, "nested") && turns_sandbox_on(setup))
        obstacle = "--nested is not given";
    if (obstacle)
        hutch_say(h, HUTCH_WARNING,
                  "%s runs its tools in a sandbox of its own, which will fail because %s; %s",
                  preset->name, obstacle, advice ? advice : "turn that sandbox off");
}

/* What the preset has to tell hutch itself. */
static void share_facts(hutch *h, const struct preset *preset)
{
    const char *const *text;
    for (text = preset_list(h, preset->root, "optional-hosts"); *text; text++)
        hutch_share(h, "optional-hosts", *text);
    for (text = preset_list(h, preset->root, "resume-hint"); *text; text++)
        hutch_share(h, "resume-hints", *text);
    if (json_true(json_get(preset->root, "keep-hostname")) && hutch_enabled(h, "agent-state"))
        hutch_share(h, "keep-hostname", "true");
    const char *range = preset_text(preset->root, "gateway-range");
    if (range)
        hutch_imply(h, "gateway-range", range, HUTCH_OPTIONAL);
}

static void share_ide(hutch *h, struct agent *agent)
{
    const struct json *ide = json_get(agent->preset.root, "ide");
    const char *locks = preset_text(ide, "locks"), *variable = preset_text(ide, "variable");
    if (!locks || !variable || !hutch_enabled(h, "ide"))
        return;
    locks = preset_path(h, &agent->preset, locks);
    if (agent->is_private && !folders_have_room(&agent->private.folders, locks, true))
        return;
    hutch_share(h, "ide-locks", locks);
    hutch_share(h, "ide-variable", variable);
}

static int32_t find_state_folders(hutch *h, const struct preset *preset, struct strings *folders)
{
    for (const char *const *name = preset_list(h, preset->root, "state"); *name; name++) {
        const char *path = preset_path(h, preset, *name);
        if (!text_ends(*name, "/"))
            continue;
        if (path_within(hutch_fact(h, "home"), host_resolve(hutch_arena(h), path, NULL)))
            return hutch_fail(h,
                              "%s cannot be an agent's state folder, as it holds the whole home "
                              "folder; choose a folder of its own",
                              path);
        strings_add(hutch_arena(h), folders, path);
    }
    return 0;
}

static bool is_exposed(hutch *h, const struct agent *agent)
{
    const struct setup *setup = &agent->setup;
    for (size_t i = 0; i < setup->file_count; i++)
        if (guard_excepts(h, setup->files[i].host) ||
            (!agent->is_private && hutch_enabled(h, "nested")))
            return true;
    for (size_t i = 0; agent->is_private && i < setup->source_count; i++)
        if (!setup->sources[i].is_projects && hutch_steered(h, setup->sources[i].path))
            return true;
    for (const char *const *name = preset_list(h, agent->preset.root, "env-files"); *name; name++)
        if (**name == '~' && guard_excepts(h, preset_path(h, &agent->preset, *name)))
            return true;
    return false;
}

static int32_t plan_agent(hutch *h, struct agent *agent)
{
    const struct preset *preset = &agent->preset;
    struct setup *setup = &agent->setup;
    struct grants grants = {.setup = setup};
    *setup = (struct setup){h, preset, &agent->store, hutch_enabled(h, "agent-state")};
    if (setup->has_state && find_state_folders(h, preset, &grants.state) < 0)
        return -EINVAL;
    for (size_t i = 0; i < grants.state.count; i++) {
        int32_t ruled =
            hutch_overruled(h, NULL, host_resolve(hutch_arena(h), grants.state.items[i], NULL));
        if (ruled < 0)
            return ruled;
        if (ruled) {
            grants.state = (struct strings){0};
            setup->has_state = false;
        }
    }
    agent->store = store_open(h, preset->name, grants.state.count ? grants.state.items[0] : "");
    for (size_t i = 0; i < grants.state.count; i++)
        if (store_hides(&agent->store, grants.state.items[i]))
            return hutch_fail(h, "%s is masked or may not be shown; run with --no-agent-state",
                              grants.state.items[i]);
    agent->is_private = setup->has_state && !preset->shares_state && hutch_enabled(h, "guard");
    const char *repository = names_repository(h);
    setup_open(setup, repository);
    if (grants_check_providers(setup) < 0)
        return -EINVAL;
    struct needs needs = needs_find(setup);
    accepted_filter(&agent->accepted, setup, &needs);
    grants_plan(&grants, &needs);
    plan_nesting(h, setup);
    agent->is_exposed = setup->has_state && is_exposed(h, agent);

    agent->shared.store = &agent->store;
    agent->private = (struct private_state){preset, repository, {.store = &agent->store}};
    if (agent->is_private)
        private_plan(&agent->private, (struct merged_files){setup->files, setup->file_count},
                     strings_list(&grants.in_state));
    else if (setup->has_state)
        shared_plan(h, preset, &agent->shared);
    if (agent->store.sealed)
        sealing_plan(&grants, &needs,
                     agent->is_private && private_is_whole(&agent->private)
                         ? &agent->private.folders
                         : NULL);
    share_facts(h, preset);
    share_ide(h, agent);
    return 0;
}

static int32_t plan(hutch *h)
{
    const char *named = hutch_value(h, "agent");
    struct agent *agent = arena_alloc(hutch_arena(h), sizeof *agent);
    int32_t result = guard_lists_share(h);
    if (result == 0)
        result = preset_load(h, named ? named : hutch_fact(h, "command"), &agent->preset);
    if (result < 0)
        return result == -ENOENT ? 0 : result;

    /* A shell or a script that stands for the agent will start it by name. */
    const char *program = named ? hutch_which(h, named) : NULL;
    if (program)
        hutch_expose(h, program, HUTCH_OPTIONAL);
    h->data = agent;
    return plan_agent(h, agent);
}

static int32_t planned(hutch *h)
{
    struct agent *agent = h->data;
    return agent ? additions_plan(&agent->setup, agent->is_private ? &agent->private.folders : NULL)
                 : 0;
}

static struct needs needs_of_every_project(const struct agent *agent)
{
    struct setup whole = setup_whole(&agent->setup);
    return needs_find(&whole);
}

static int32_t prepare(hutch *h)
{
    struct agent *agent = h->data;
    if (!agent)
        return 0;
    if (agent->is_exposed) {
        struct needs needs = needs_of_every_project(agent);
        if (accepted_prepare(&agent->accepted, &needs) < 0)
            return -EIO;
    }
    return agent->is_private ? private_prepare(&agent->private) : shared_prepare(h, &agent->shared);
}

static int32_t finish(hutch *h)
{
    struct agent *agent = h->data;
    if (!agent)
        return 0;
    if (agent->is_private)
        private_finish(&agent->private);
    else
        shared_finish(h, &agent->shared);
    if (agent->accepted.lock >= 0) {
        struct needs needs = needs_of_every_project(agent);
        accepted_finish(&agent->accepted, &needs);
    }
    return 0;
}

/* The guard on the host's state, and the record of what it asked for, are planned at launch. */
static int32_t granted(hutch *h, const char *option, const char *folder)
{
    const struct agent *agent = h->data;
    if (!agent || !text_equal(option, "rw-map") || !hutch_enabled(h, "guard"))
        return 0;
    struct strings paths = {0};
    for (const char *const *path = preset_paths(h, &agent->preset, "state"); *path; path++)
        strings_add(hutch_arena(h), &paths, *path);
    for (size_t i = 0; i < agent->setup.file_count; i++)
        strings_add(hutch_arena(h), &paths, agent->setup.files[i].host);
    for (size_t i = 0; i < paths.count; i++) {
        const char *real = path_real(hutch_arena(h), paths.items[i]);
        if (path_within(real, folder) || path_within(folder, real))
            return hutch_fail(h, "it would open the host's own %s; start again with the option",
                              paths.items[i]);
    }
    return 0;
}

static int32_t command(hutch *h, const char *const *arguments)
{
    if (text_equal(arguments[0], "accept") && !arguments[1])
        return accepted_command(h);
    hutch_fail(h, "usage: hutch plugins run agents accept");
    return 2;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned, .prepare = prepare, .granted = granted,
             .finish = finish, .command = command)
