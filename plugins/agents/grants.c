#include "grants.h"

#include <fcntl.h>

#include "commands.h"
#include "helpers/url.h"
#include "options.h"

enum { FIRST_LINE_MAX = 256 };

static void pass_credential(const struct setup *setup, const char *name)
{
    hutch *h = setup->h;
    if (!setup->has_state || setup->store->sealed || !hutch_getenv(name))
        return;
    hutch_pass_env(h, name);
    if (!option_entry(h, "secret", name))
        hutch_share(h, "status", hutch_format(h, "credential %s: readable inside", name));
}

static void pass_variables(const struct setup *setup)
{
    hutch *h = setup->h;
    const struct preset *preset = setup->preset;
    const struct json *passed = json_get(preset->root, "pass");
    const struct json *credentials = json_get(preset->root, "credentials");
    for (char **entry = environ; *entry; entry++) {
        bool is_credential = setup_lists(credentials, *entry);
        if (!is_credential && !setup_lists(passed, *entry))
            continue;
        const char *name = arena_copy(hutch_arena(h), *entry, strcspn(*entry, "="));
        if (is_credential)
            pass_credential(setup, name);
        else if (hutch_getenv(name))
            hutch_pass_env(h, name);
    }
    JSON_EACH (variable, json_get(preset->root, "set"))
        hutch_setenv(h, variable->key, variable->text, 0);
    for (size_t i = 0; setup->has_state && i < preset->move_count; i++)
        if (preset->moves[i].to)
            hutch_setenv(h, preset->moves[i].variable, preset->moves[i].to, 0);
}

static bool is_in_state(const struct grants *grants, const char *path)
{
    for (size_t i = 0; i < grants->state.count; i++)
        if (path_within(path, grants->state.items[i]))
            return true;
    return false;
}

/* A file such as ~/.env holds other programs' secrets too, so only the agent's lines come in. */
static void show_env_file(const struct grants *grants)
{
    const struct setup *setup = grants->setup;
    hutch *h = setup->h;
    const char *path = setup->env_file.path;
    if (!path || hutch_access(h, path) != HUTCH_HIDDEN || hutch_steered(h, path) ||
        (is_in_state(grants, path) && setup->has_state && !setup->store->sealed))
        return;
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < setup->env_file.lines.count; i++) {
        const char *line = setup->env_file.lines.items[i],
                   *entry = setup_entry(hutch_arena(h), line);
        if (entry && (setup_lists(json_get(setup->preset->root, "credentials"), entry)
                          ? setup->has_state && !setup->store->sealed
                          : setup_lists(json_get(setup->preset->root, "pass"), entry)))
            buffer_printf(&text, "%s\n", line);
    }
    if (text.size)
        hutch_text_file(h, path, text.bytes, 0);
}

static void open_url(struct grants *grants, const struct need *need)
{
    hutch *h = grants->setup->h;
    const char *rule = url_rule(hutch_arena(h), need->value, false);
    uint32_t flags = HUTCH_DEFAULT | HUTCH_EXACT | HUTCH_PRIVATE | HUTCH_OPTIONAL;
    if (!rule || hutch_allow_host(h, rule, flags) < 0)
        hutch_say(h, HUTCH_WARNING, "%s needs %s, which cannot be opened",
                  grants->setup->preset->name, needs_spell(hutch_arena(h), need));
    else if (need->kind == NEED_PROVIDER)
        strings_add(hutch_arena(h), &grants->providers, need->value);
}

static void open_program(struct grants *grants, const struct need *need);

/* A copy in the state is not shown by hutch_expose, so nor is what its first line names. */
static void open_interpreter(struct grants *grants, const char *script)
{
    hutch *h = grants->setup->h;
    char line[FIRST_LINE_MAX + 1] = "";
    auto_close int fd = open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, line, FIRST_LINE_MAX) < 0 || !text_after(line, "#!"))
        return;
    struct programs found = {.arena = hutch_arena(h), .home = grants->setup->store->home};
    programs_in_script(&found, arena_copy(found.arena, line + 2, strcspn(line + 2, "\n")));
    if (found.programs.count && !is_in_state(grants, found.programs.items[0]))
        open_program(grants,
                     &(struct need){.kind = NEED_PROGRAM, .value = found.programs.items[0]});
}

static bool show_file(hutch *h, const struct need *need, const char *path)
{
    if (hutch_steered(h, path) || option_is_forbidden(h, "map") || path_is_folder(path))
        return false;
    if (access(path, X_OK) == 0)
        return hutch_expose(h, path, HUTCH_OPTIONAL) == 0;
    return need->kind != NEED_PROGRAM && hutch_bind(h, path, NULL, HUTCH_OPTIONAL) == 0;
}

static void open_program(struct grants *grants, const struct need *need)
{
    hutch *h = grants->setup->h;
    struct arena *arena = hutch_arena(h);
    /* A name that is not on PATH may be one of the shell's own. */
    const char *path = need->value[0] == '/'        ? path_clean(arena, need->value)
                       : need->kind == NEED_PROGRAM ? hutch_which(h, need->value)
                                                    : NULL;
    if (!path)
        return;
    if (is_in_state(grants, path) && path_exists(path)) {
        strings_add(arena, &grants->in_state, path);
        open_interpreter(grants, path);
        return;
    }
    bool shows = path_exists(path) && hutch_access(h, path_real(arena, path)) != HUTCH_HIDDEN &&
                 (path_is_folder(path) ||
                  hutch_access(h, path_real(arena, path_parent(arena, path))) != HUTCH_HIDDEN);
    if (!show_file(h, need, path) && !shows && !list_has(strings_list(&grants->missing), path))
        strings_add(arena, &grants->missing, path);
}

static void open_need(struct grants *grants, const struct need *need)
{
    const struct setup *setup = grants->setup;
    hutch *h = setup->h;
    if (need->kind == NEED_PROVIDER || need->kind == NEED_SERVER)
        open_url(grants, need);
    else if (need->kind == NEED_VARIABLE && need->origin && option_is_forbidden(h, "env"))
        hutch_say(h, HUTCH_WARNING, "%s needs the variable %s, and the organisation forbids --env",
                  setup->preset->name, need->value);
    else if (need->kind == NEED_VARIABLE)
        pass_credential(setup, need->value);
    else if (need->kind == NEED_KEY_FILE && setup->store->sealed)
        hutch_share(h, "unsealed",
                    hutch_format(h, "%s needs the key file %s", setup->preset->name, need->value));
    else
        open_program(grants, need);
}

static void drop_steered(hutch *h, struct needs *needs)
{
    const char *last = NULL;
    bool steered = false;
    size_t kept = 0;
    for (size_t i = 0; i < needs->count; i++) {
        const char *origin = needs->items[i].origin;
        if (origin && origin != last && (steered = hutch_steered(h, last = origin)))
            hutch_say(h, HUTCH_WARNING, "%s opens nothing, as the sandbox can change it", origin);
        if (!origin || !steered)
            needs->items[kept++] = needs->items[i];
    }
    needs->count = kept;
}

static bool is_needed(const struct needs *needs, const char *variable)
{
    for (size_t i = 0; i < needs->count; i++)
        if (needs->items[i].kind == NEED_VARIABLE && text_equal(needs->items[i].value, variable))
            return true;
    return false;
}

/* An agent that works with any provider turns to another when it finds no key. */
static void name_keys_left_out(const struct setup *setup, const struct needs *needs)
{
    hutch *h = setup->h;
    struct strings names = {0};
    const char *origin = NULL;
    for (const char *const *name = preset_list(h, setup->preset->root, "provider-keys"); *name;
         name++) {
        if (is_needed(needs, *name) || option_entry(h, "env", *name) ||
            option_entry(h, "secret", *name))
            return;
        if (setup_variable(setup, *name, true, &origin))
            strings_add(hutch_arena(h), &names, *name);
    }
    if (names.count && setup->has_state && !hutch_enabled(h, "inherit-env") &&
        !hutch_enabled(h, "env-from-file"))
        hutch_say(
            h, HUTCH_WARNING,
            "%s does not get %s, so it may turn to another provider; give a key with --secret "
            "or --env",
            setup->preset->name, text_join(hutch_arena(h), names.items, ", "));
}

void grants_plan(struct grants *grants, struct needs *needs)
{
    hutch *h = grants->setup->h;
    const struct preset *preset = grants->setup->preset;
    pass_variables(grants->setup);
    show_env_file(grants);
    for (const char *const *host = preset_list(h, preset->root, "hosts"); *host; host++)
        hutch_allow_host(h, *host, HUTCH_DEFAULT);
    drop_steered(h, needs);
    for (size_t i = 0; i < needs->count; i++)
        open_need(grants, &needs->items[i]);
    name_keys_left_out(grants->setup, needs);
    if (grants->missing.count)
        hutch_say(
            h, HUTCH_WARNING,
            "the settings of %s name %s, which cannot run inside; it is absent, or a link in the "
            "project leads to it, or it needs --map",
            preset->name, text_join(hutch_arena(h), grants->missing.items, ", "));
}

/* Each of "unless" is a variable that reaches the agent, or a path that shows inside. */
static bool has_other_login(const struct setup *setup, const struct json *provider)
{
    hutch *h = setup->h;
    const struct json *root = setup->preset->root;
    for (const char *const *way = preset_list(h, provider, "unless"); *way; way++) {
        const char *origin = NULL;
        bool passes = hutch_enabled(h, "inherit-env") ||
                      setup_lists(json_get(root, "pass"), *way) ||
                      setup_lists(json_get(root, "credentials"), *way) ||
                      setup_lists(json_get(provider, "credentials"), *way);
        if (**way == '~'
                ? hutch_access(h, hutch_path(h, *way)) != HUTCH_HIDDEN
                : setup_variable(setup, *way, passes, &origin) || option_entry(h, "secret", *way))
            return true;
    }
    return hutch_enabled(h, "env-from-file");
}

int32_t grants_check_providers(const struct setup *setup)
{
    JSON_EACH (provider, json_get(setup->preset->root, "providers")) {
        const char *option = preset_text(provider, "needs"), *origin = NULL;
        if (option && needs_provider_is_on(setup, provider, &origin) &&
            !hutch_enabled(setup->h, option) && !has_other_login(setup, provider))
            return hutch_fail(
                setup->h,
                "%s%s%s sends the prompts of %s to a provider whose login is not inside; "
                "add --%s",
                preset_text(provider, "when"), origin ? " in " : "", origin ? origin : "",
                setup->preset->name, option);
    }
    return 0;
}
