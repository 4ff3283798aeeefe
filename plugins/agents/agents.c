/* Gives a known agent what its preset lists: state, key, hosts and what its own tools need. */
#include "guard_lists.h"
#include "preset.h"
#include "settings.h"
#include "state.h"

static void plan_environment(hutch *h, const struct preset *preset, bool logged_in)
{
    for (const char *const *name = preset_list(h, preset->root, "pass"); *name; name++)
        hutch_pass_env(h, *name);
    JSON_EACH (variable, json_get(preset->root, "set"))
        hutch_setenv(h, variable->key, variable->text, 0);
    if (!logged_in)
        return;
    for (const char *const *name = preset_list(h, preset->root, "credentials"); *name; name++)
        hutch_pass_env(h, *name);
    JSON_EACH (move, json_get(preset->root, "moved-by")) {
        const char *folder = preset_moved(h, move->key);
        if (folder)
            hutch_setenv(h, move->key, folder, 0);
    }
}

static void plan_network(hutch *h, const struct preset *preset)
{
    for (const char *const *host = preset_list(h, preset->root, "hosts"); *host; host++)
        hutch_allow_host(h, *host, HUTCH_DEFAULT);
    const char *range = json_string(json_get(preset->root, "gateway-range"));
    if (range)
        hutch_imply(h, "gateway-range", range, HUTCH_OPTIONAL);
}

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

static void plan_nesting(hutch *h, const struct preset *preset)
{
    const char *obstacle = json_true(json_get(preset->root, "nested")) ? nest(h) : NULL;
    const char *advice = json_string(json_get(preset->root, "nested-advice"));
    if (obstacle)
        hutch_say(h, HUTCH_WARNING,
                  "%s runs its tools in a sandbox of its own, which will fail because %s; %s",
                  preset->name, obstacle, advice ? advice : "turn that sandbox off");
}

static int32_t plan(hutch *h)
{
    const char *named = hutch_value(h, "agent");
    struct preset preset;
    h->data = arena_alloc(hutch_arena(h), sizeof(struct state));
    int32_t result = guard_lists_share(h);
    if (result == 0)
        result = preset_load(h, named ? named : hutch_fact(h, "command"), &preset);
    if (result < 0)
        return result == -ENOENT ? 0 : result;

    /* A shell or a script that stands for the agent will start it by name. */
    const char *program = named ? hutch_which(h, named) : NULL;
    if (program)
        hutch_expose(h, program, HUTCH_OPTIONAL);

    bool logged_in = hutch_enabled(h, "agent-state");
    plan_environment(h, &preset, logged_in);
    plan_network(h, &preset);
    plan_nesting(h, &preset);
    return logged_in ? state_plan(h, &preset, h->data) : 0;
}

static int32_t prepare(hutch *h)
{
    return state_prepare(h, h->data);
}

static int32_t finish(hutch *h)
{
    const struct state *state = h->data;
    for (size_t i = 0; i < state->file_count; i++)
        settings_finish(h, &state->files[i]);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .finish = finish)
