#include "hosts.h"

#include <strings.h>

#include "helpers/git_include.h"
#include "remotes.h"

enum { SSH_PORT = 22, JUMPS_MAX = 8 };

static const char *setting(const struct route *route, const char *keyword)
{
    for (size_t i = 0; i < route->settings.count; i++) {
        const char *value = text_after(route->settings.items[i], keyword);
        if (value && *value == ' ')
            return value + 1;
    }
    return NULL;
}

/* Returns NULL, or what went wrong. Canonicalising would send names that the project chose to the
 * host's DNS. */
static const char *resolve(hutch *h, const struct routes *routes, struct endpoint asked,
                           struct route *route)
{
    struct arena *arena = hutch_arena(h);
    struct strings argv = text_split(arena, "ssh -G -T -oCanonicalizeHostname=no", " ");
    if (routes->unconfigured)
        strings_add(arena, &argv, "-F/dev/null");
    if (asked.port)
        strings_add(arena, &argv, hutch_format(h, "-p%u", asked.port));
    strings_add(arena, &argv, asked.host);
    const char *output = NULL, *errors = NULL;
    int32_t status = hutch_run(h, &(struct hutch_program){.argv = argv.items}, &output, &errors);
    if (status != 0)
        return status < 0 ? strerror(-status) : text_trim(arena, errors);

    *route = (struct route){.asked = asked, .settings = text_split(arena, output, "\n")};
    const char *name = setting(route, "hostname"), *number = setting(route, "port");
    if (!name || !number ||
        !endpoint_parse(arena, hutch_format(h, "[%s]:%s", name, number), &route->server))
        return "its HostName is neither a name nor an address";
    return NULL;
}

/* Whether a known_hosts line that matches `name` vouches for it. A revocation does not, and
 * neither does a pattern as wide as `*`, which would let a project pick any host at all. */
static bool vouches(struct arena *arena, const char *line, const char *name)
{
    struct strings fields = text_split(arena, line, " \t");
    size_t at = fields.count > 1 && text_equal(fields.items[0], "@cert-authority");
    struct strings patterns = text_split(arena, fields.count ? fields.items[at] : NULL, ",");
    for (size_t i = 0; i < patterns.count; i++) {
        const char *pattern = patterns.items[i];
        const char *domain = text_after(pattern + (pattern[0] == '['), "*.");
        if (text_after(pattern, "|1|") || strcasecmp(pattern, name) == 0 ||
            (domain && text_ends(name, domain)))
            return true;
    }
    return false;
}

static bool is_listed(hutch *h, const char *files, const char *name)
{
    struct arena *arena = hutch_arena(h);
    struct strings paths = text_split(arena, files, " ");
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = hutch_path(h, paths.items[i]);
        if (!path_exists(path) || hutch_steered(h, path))
            continue;
        const char *found = hutch_output(h, LIST("ssh-keygen", "-F", name, "-f", path));
        struct strings lines = text_split(arena, found, "\n");
        for (size_t line = 0; line < lines.count; line++)
            if (vouches(arena, lines.items[line], name))
                return true;
    }
    return false;
}

static bool is_known(hutch *h, const struct route *route)
{
    const char *name = setting(route, "hostkeyalias");
    if (name && route->asked.port)
        return false; /* an alias says nothing of a port that the project chose */
    if (!name && route->server.port == SSH_PORT)
        name = route->server.host;
    else if (!name)
        name = hutch_format(h, "[%s]:%u", route->server.host, route->server.port);
    return is_listed(h, setting(route, "userknownhostsfile"), name) ||
           is_listed(h, setting(route, "globalknownhostsfile"), name);
}

static struct remotes project_remotes(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    struct git_repository repository;
    if (!git_repository_find(arena, hutch_fact(h, "project"), &repository) || !repository.verified)
        return (struct remotes){0};
    struct git_loader loader = {arena, hutch_fact(h, "home"), &repository};
    git_load_user(&loader);
    git_load(&loader, path_join(arena, repository.common, "config"));
    if (loader.broken)
        hutch_say(h, HUTCH_WARNING, "--ssh: cannot read the remotes in %s; use --ssh=HOST",
                  loader.broken);
    return remotes_find(arena, &loader.config);
}

static void find_remotes(hutch *h, struct routes *routes)
{
    struct remotes remotes = project_remotes(h);
    if (remotes.cut)
        hutch_say(h, HUTCH_WARNING, "--ssh: too many remotes to look at all; use --ssh=HOST");
    if (remotes.count == 0)
        hutch_say(h, HUTCH_NOTE,
                  "--ssh: the project has no ssh remote; name hosts with --ssh=HOST");
    for (size_t i = 0; i < remotes.count; i++) {
        struct endpoint remote = remotes.hosts[i];
        const char *name = remote.port ? endpoint_text(hutch_arena(h), remote) : remote.host;
        struct route route = {0};
        const char *error = resolve(h, routes, remote, &route);
        if (error)
            hutch_say(h, HUTCH_WARNING, "--ssh: `ssh -G %s` failed: %s", remote.host, error);
        else if (is_known(h, &route))
            *ARENA_PUSH(hutch_arena(h), routes->items, routes->count) = route;
        else
            hutch_say(h, HUTCH_WARNING,
                      "--ssh: the remote %s is not in known_hosts; allow it with --ssh=%s", name,
                      name);
    }
}

int32_t routes_find(hutch *h, struct routes *routes)
{
    struct arena *arena = hutch_arena(h);
    struct strings names = text_split(arena, hutch_value(h, "ssh"), ", ");
    if (names.count == 0)
        find_remotes(h, routes);
    for (size_t i = 0; i < names.count; i++) {
        const char *user_end = strrchr(names.items[i], '@');
        struct endpoint asked;
        if (!endpoint_parse(arena, user_end ? user_end + 1 : names.items[i], &asked))
            return hutch_fail(h, "--ssh: \"%s\" is not HOST or HOST:PORT", names.items[i]);
        const char *error =
            resolve(h, routes, asked, ARENA_PUSH(arena, routes->items, routes->count));
        if (error)
            return hutch_fail(h, "--ssh: `ssh -G %s` failed: %s", asked.host, error);
    }
    return 0;
}

/* With ProxyJump, the only connection from inside is to the first jump host. */
static int32_t first_hop(hutch *h, const struct routes *routes, struct route route,
                         struct endpoint *hop)
{
    const char *destination = route.asked.host;
    for (unsigned jumps = 0; setting(&route, "proxyjump"); jumps++) {
        const char *list = setting(&route, "proxyjump"), *error = "it is circular or malformed";
        const char *url = hutch_format(h, "%s%.*s", text_after(list, "ssh://") ? "" : "ssh://",
                                       (int)strcspn(list, ","), list);
        struct endpoint jump;
        if (jumps < JUMPS_MAX && remote_parse(hutch_arena(h), url, &jump))
            error = resolve(h, routes, jump, &route);
        if (error)
            return hutch_fail(h, "--ssh: cannot follow the ProxyJump of %s: %s", destination,
                              error);
    }
    if (setting(&route, "proxycommand"))
        hutch_say(h, HUTCH_NOTE,
                  "--ssh: the ProxyCommand of %s runs inside and may need --allow-host",
                  destination);
    *hop = route.server;
    return 0;
}

int32_t routes_allow(hutch *h, const struct routes *routes)
{
    bool named = hutch_value(h, "ssh");
    /* With --network, --no-network or --lockdown, the rule for a remote decides nothing. */
    bool announce =
        !named && hutch_option_source(h, "network") == HUTCH_UNSET && !hutch_enabled(h, "lockdown");
    for (size_t i = 0; i < routes->count; i++) {
        struct endpoint hop = {0};
        int32_t result = first_hop(h, routes, routes->items[i], &hop);
        if (result < 0)
            return result;
        if (hutch_reach(h, hop, named ? 0 : HUTCH_DEFAULT | HUTCH_OPTIONAL) == 0 && announce)
            hutch_say(h, HUTCH_NOTE, "--ssh: allowing %s, for a remote of the project",
                      endpoint_text(hutch_arena(h), hop));
    }
    return 0;
}

const char *routes_agent(hutch *h, const struct routes *routes)
{
    struct route route = {0};
    if (routes->count > 0)
        route = routes->items[0];
    else if (resolve(h, routes, (struct endpoint){"any.invalid"}, &route))
        route = (struct route){0};
    const char *agent = setting(&route, "identityagent");
    if (!agent || list_has(LIST("none", "SSH_AUTH_SOCK"), agent))
        return hutch_env_path(h, "SSH_AUTH_SOCK", NULL);
    return agent[0] == '$' ? hutch_env_path(h, agent + 1, NULL) : hutch_path(h, agent);
}
