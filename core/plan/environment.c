/* The variables inside. */
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/judge.h"
#include "plan/stages.h"
#include "policy/dotenv.h"

#define WORDS(text) " " text " "

static const char plain_names[] = WORDS(
    "TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION VTE_VERSION KONSOLE_VERSION WT_SESSION "
    "COLORFGBG NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE LS_COLORS LANG LANGUAGE TZ EDITOR "
    "VISUAL PAGER LESS CI CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS");

/* Colon-separated paths, of which those that do not exist inside are dropped. */
static const char path_names[] = WORDS(
    "PATH SHELL MANPATH TERMINFO TERMINFO_DIRS LOCALE_ARCHIVE LOCPATH TZDIR XDG_DATA_DIRS CPATH "
    "LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH JAVA_HOME VIRTUAL_ENV NIX_LD "
    "NIX_LD_LIBRARY_PATH");

/* These name certificates that a company's network needs, and their files come along. */
static const char authority_names[] =
    WORDS("SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE "
          "NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO AWS_CA_BUNDLE CARGO_HTTP_CAINFO PIP_CERT");

static const char proxy_names[] = WORDS("HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy "
                                        "https_proxy all_proxy no_proxy");

/* --inherit-env would bring these, with paths of the host that mislead programs inside. */
static const char inherited_path_names[] =
    WORDS("TMPDIR TMP TEMP OLDPWD XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME");

static struct variable *variable_named(struct plan *plan, const char *name)
{
    struct variable *variable = table_get(&plan->variable_by_name, name);
    if (variable)
        return variable;
    variable = arena_alloc(plan->arena, sizeof *variable);
    *variable = (struct variable){.name = name, .requester = CORE};
    *ARENA_PUSH(plan->arena, plan->variables, plan->variable_count) = variable;
    table_put(plan->arena, &plan->variable_by_name, name, variable);
    return variable;
}

int plan_set_variable(struct plan *plan, struct requester requester, const char *name,
                      const char *value, uint32_t flags)
{
    struct variable *variable = variable_named(plan, name);
    struct strings *part = flags & HUTCH_APPEND    ? &variable->appended
                           : flags & HUTCH_PREPEND ? &variable->prepended
                           : flags & HUTCH_LAST    ? &variable->last
                                                   : NULL;
    if (part) {
        strings_add(plan->arena, part, value);
        return 0;
    }
    struct requester old = variable->requester;
    if (requester.rank < old.rank)
        return 0;
    if (requester.rank == old.rank && requester.plugin && old.plugin &&
        requester.plugin != old.plugin && variable->value != value &&
        !text_equal(variable->value, value))
        return fail("%s and %s disagree on the variable %s", old.name, requester.name, name);
    variable->value = value;
    variable->requester = requester;
    return 0;
}

int plan_change_variable(struct plan *plan, struct requester requester, const char *name,
                         const char *value)
{
    struct variable *variable = table_get(&plan->variable_by_name, name);
    bool removing = !value && requester.rank == RANK_FORCED;
    if (variable && (removing || variable->requester.plugin == requester.plugin))
        variable->value = value;
    else if (!removing && (!variable || variable->requester.rank < requester.rank))
        return fail("the plugin \"%s\" sets %s, which it did not plan", requester.name, name);
    return 0;
}

const char *const *plan_environ(const struct plan *plan)
{
    struct strings all = {0};
    for (size_t i = 0; i < plan->variable_count; i++) {
        const struct variable *variable = plan->variables[i];
        const char *value = variable->value;
        if (value && variable->last.count && variable->requester.rank < RANK_USER)
            value = arena_printf(plan->arena, "%s:%s", value,
                                 text_join(plan->arena, variable->last.items, ":"));
        for (size_t j = 0; j < variable->prepended.count; j++)
            value = arena_printf(plan->arena, "%s%s%s", variable->prepended.items[j],
                                 value ? ":" : "", value ? value : "");
        for (size_t j = 0; j < variable->appended.count; j++)
            value = arena_printf(plan->arena, "%s%s%s", value ? value : "", value ? " " : "",
                                 variable->appended.items[j]);
        if (value)
            strings_add(plan->arena, &all,
                        arena_printf(plan->arena, "%s=%s", variable->name, value));
    }
    return strings_list(&all);
}

/* A path may reach something that is inside through links that are not, as on NixOS. */
static bool leads_inside(struct plan *plan, const char *path)
{
    if (path[0] != '/' || plan_exists_inside(plan, path))
        return true;
    const char *real = host_resolve(plan->arena, path, NULL);
    return !text_equal(real, path) && plan_exists_inside(plan, real) &&
           plan_links(plan, CORE, path) == 0 && plan_exists_inside(plan, path);
}

static const char *paths_inside(struct plan *plan, const char *list)
{
    struct strings all = text_split(plan->arena, list, ":"), kept = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!list_has(kept.items, all.items[i]) && leads_inside(plan, all.items[i]))
            strings_add(plan->arena, &kept, all.items[i]);
    return kept.count ? text_join(plan->arena, kept.items, ":") : NULL;
}

static const char *show_authorities(struct plan *plan, const char *list)
{
    struct strings paths = text_split(plan->arena, list, ":");
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (path[0] == '/' && !plan_sandbox_steers(plan, path) &&
            !path_within(plan->places->home, path_real(plan->arena, path)))
            plan_show(plan, CORE, path, HUTCH_OPTIONAL);
    }
    return paths_inside(plan, list);
}

/* What a host variable becomes inside, or NULL. */
static const char *passed(struct plan *plan, const char *name, const char *value, bool inherit)
{
    const char *word = arena_printf(plan->arena, " %s ", name);
    if (strstr(path_names, word) || (inherit && strstr(inherited_path_names, word)))
        return paths_inside(plan, value);
    if (strstr(authority_names, word))
        return show_authorities(plan, value);
    /* Only with the host's network is there a proxy to reach. Its password is a secret. */
    if (strstr(proxy_names, word))
        return plan->network == NETWORK_HOST && (inherit || !strchr(value, '@')) ? value : NULL;
    return inherit || strstr(plain_names, word) || text_after(name, "LC_") ? value : NULL;
}

static void add_usual(struct plan *plan, bool inherit)
{
    struct arena *arena = plan->arena;
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        const char *name = equals ? arena_copy(arena, *entry, (size_t)(equals - *entry)) : NULL;
        const char *value = name ? passed(plan, name, equals + 1, inherit) : NULL;
        if (value)
            plan_set_variable(plan, CORE, name, value, 0);
    }
    const struct places *places = plan->places;
    const char *const fixed[][2] = {
        {"HOME", places->home_as_spelt},
        {"USER", places->user},
        {"LOGNAME", places->user},
        {"PWD", places->project},
        {"XDG_RUNTIME_DIR", arena_printf(arena, "/run/user/%u", getuid())},
        {"HUTCH_RUN", places->run},
        {"PS1", "(" INSIDE_HOSTNAME ") $ "},
    };
    for (size_t i = 0; i < COUNT(fixed); i++)
        plan_set_variable(plan, CORE, fixed[i][0], fixed[i][1], 0);
    if (!variable_named(plan, "PATH")->value)
        plan_set_variable(plan, CORE, "PATH", "/usr/local/bin:/usr/bin:/bin", 0);
}

static int add_given(struct plan *plan, const struct value *origin, const char *entry)
{
    const char *equals = strchr(entry, '=');
    const char *name = arena_copy(plan->arena, entry, strcspn(entry, "="));
    if (!*name)
        return fail("--env (%s): the name is missing", origin->origin);
    const char *value = equals ? equals + 1 : getenv(name);
    if (!value)
        return 0;
    table_put(plan->arena, &plan->given, name, (void *)value);
    return plan_set_variable(plan, requester_of_value(origin), name, value, 0);
}

static int add_file(struct plan *plan, const struct value *value)
{
    const struct places *places = plan->places;
    const char *path = path_expand(plan->arena, value->text, places->home, places->project);
    if (plan_sandbox_steers(plan, path) &&
        !plan_sandbox_steers(plan, host_resolve(plan->arena, path, NULL)))
        return fail("--env-from-file %s: a link that the sandbox can change leads elsewhere; give "
                    "the real path",
                    value->text);
    const char *verdict = judge_path(plan, host_resolve(plan->arena, path, NULL), false);
    if (verdict)
        return ceiling_object(plan->ceiling, value_cause(value), verdict, "reading %s", path);
    struct document file;
    struct strings entries = {0};
    struct dotenv_error error;
    unsigned flags = text_after(path, "/dev/fd/") ? DOCUMENT_STREAM : 0;
    if (document_read(plan->arena, path, flags, &file) < 0)
        return FAILED;
    if (!dotenv_parse(plan->arena, file.text, file.size, &entries, &error))
        return fail("%s:%u: %s", value->text, error.line, error.message);
    for (size_t i = 0; i < entries.count; i++)
        if (add_given(plan, value, entries.items[i]) < 0)
            return FAILED;
    return 0;
}

int plan_environment(struct plan *plan, const struct settings *settings)
{
    /* Some distributions keep the system's certificates in /var. */
    if (plan_show(plan, CORE, "/etc/ssl/certs", HUTCH_OPTIONAL) == FAILED ||
        plan_show(plan, CORE, "/etc/ssl/ca-bundle.pem", HUTCH_OPTIONAL) == FAILED)
        return FAILED;
    add_usual(plan, settings_on(settings, "inherit-env") && !settings_on(settings, "lockdown"));
    EACH_VALUE (value, settings_find(settings, "env-from-file"))
        if (add_file(plan, value) < 0)
            return FAILED;
    EACH_VALUE (value, settings_find(settings, "env"))
        if (add_given(plan, value, value->text) < 0)
            return FAILED;
    return 0;
}
