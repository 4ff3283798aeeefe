/* Gives the sandbox a Docker config.json that holds the registry logins and nothing else. */
#include "common/dotted.h"
#include "common/refill.h"
#include "common/seal.h"
#include "helpers/login.h"
#include "helpers/url.h"
#include "login.h"

#define OPTION "docker-config"
#define CONFIG "~/.docker/config.json"

enum { CLOUD_SECONDS = 1800 }; /* half the life of the shortest of the clouds' tokens */

struct logins {
    struct login *items;
    size_t count;
    bool renewed; /* the file inside is written again while the command runs */
    int file;
};

/* Public registries that send clients elsewhere for tokens or layers. */
static const struct {
    const char *registry, *hosts;
} companions[] = {
    {"index.docker.io",
     "docker.io production.cloudflare.docker.com production.cloudfront.docker.com"},
    {"docker.io", "docker.io production.cloudflare.docker.com production.cloudfront.docker.com"},
    {"ghcr.io", "pkg-containers.githubusercontent.com"},
    {"quay.io", "quay.io"},
    {"registry.gitlab.com", "gitlab.com cdn.registry.gitlab-static.net"},
};

static const char *filled(const struct json *object, const char *key)
{
    const char *text = json_string(json_get(object, key));
    return text && *text ? text : NULL;
}

static const struct json *stored_entry(const struct json *entry)
{
    if (!filled(entry, "auth") && !filled(entry, "password") && !filled(entry, "identitytoken") &&
        !filled(entry, "registrytoken"))
        return NULL;
    return entry;
}

static void add_login(hutch *h, const struct json *config, const char *registry,
                      struct logins *logins)
{
    /* An empty helper for one registry turns the general store off for it. */
    const struct json *helpers = json_get(config, "credHelpers");
    struct login login = {registry, url_rule(hutch_arena(h), registry, false),
                          json_get(helpers, registry) ? filled(helpers, registry)
                                                      : filled(config, "credsStore")};
    if (!login.helper)
        login.entry = stored_entry(json_get(json_get(config, "auths"), registry));
    /* A web login also keeps the Docker account's own tokens, under made-up registry names. */
    bool account = text_ends(registry, "/access-token") || text_ends(registry, "/refresh-token");
    if (login.rule && !account && (login.helper || login.entry))
        *ARENA_PUSH(hutch_arena(h), logins->items, logins->count) = login;
}

static const char *find_logins(hutch *h, struct logins *logins)
{
    const char *folder = hutch_env_path(h, "DOCKER_CONFIG", "~/.docker");
    const char *path = path_join(hutch_arena(h), folder, "config.json"), *text = NULL;
    const char *problem = hutch_read_settings(h, path, &text);
    if (problem)
        return problem;
    struct json_error error = {0};
    const struct json *config = NULL;
    if (text && !json_is_blank(text, strlen(text)))
        config = json_parse(hutch_arena(h), text, strlen(text), &error);
    if (error.message)
        return hutch_format(h, "%s:%u:%u: %s", path, error.place.line, error.place.column,
                            error.message);
    const struct json *auths = json_get(config, "auths");
    JSON_EACH (entry, auths)
        if (entry->key)
            add_login(h, config, entry->key, logins);
    JSON_EACH (entry, json_get(config, "credHelpers"))
        if (entry->key && !json_get(auths, entry->key))
            add_login(h, config, entry->key, logins);
    return logins->count ? NULL : hutch_format(h, "%s names no login; run `docker login`", path);
}

static void allow_registry(hutch *h, const char *rule)
{
    hutch_allow_server(h, rule, HUTCH_EXACT);
    for (size_t i = 0; i < COUNT(companions); i++) {
        if (!text_equal(rule, companions[i].registry))
            continue;
        struct strings hosts = text_split(hutch_arena(h), companions[i].hosts, " ");
        for (size_t k = 0; k < hosts.count; k++)
            hutch_allow_host(h, hosts.items[k], 0);
    }
}

static const char *config_text(struct arena *arena, const struct logins *logins)
{
    auto_buffer struct buffer config = {0};
    const char *separator = "";
    buffer_add_text(&config, "{\"auths\": {");
    for (size_t i = 0; i < logins->count; i++) {
        if (!logins->items[i].entry)
            continue;
        buffer_printf(&config, "%s\n  ", separator);
        buffer_add_json(&config, logins->items[i].registry);
        buffer_printf(&config, ": %s", dotted_write(arena, logins->items[i].entry));
        separator = ",";
    }
    return arena_printf(arena, "%s\n}}\n", config.bytes);
}

static int32_t give_config(hutch *h, const struct logins *logins)
{
    return hutch_text_file(h, hutch_path(h, CONFIG), config_text(hutch_arena(h), logins),
                           logins->renewed ? HUTCH_WRITE : 0);
}

/* Only the clouds' helpers are asked again unprompted: a password store could want a passphrase. */
static void plan_login(hutch *h, struct logins *logins, struct login *login)
{
    allow_registry(h, login->rule);
    login->renewal =
        (struct renewal){hutch_format(h, "the login for %s", login->registry), .data = login};
    if (login->helper) {
        struct strings words = {0};
        strings_add(hutch_arena(h), &words, hutch_format(h, "docker-credential-%s", login->helper));
        strings_add(hutch_arena(h), &words, "get");
        login->renewal.program = (struct hutch_program){words.items, .input = login->registry};
        if (list_has(LIST("ecr-login", "gcloud", "gcr", "acr", "acr-env"), login->helper))
            login->lasts = CLOUD_SECONDS;
    }
    if (hutch_enabled(h, "seal")) {
        login_seal(h, login);
    } else {
        seal_list_readable(h, login->renewal.name);
        logins->renewed |= login->lasts > 0;
    }
}

static int32_t plan(hutch *h)
{
    struct logins *logins = arena_alloc(hutch_arena(h), sizeof *logins);
    hutch_share(h, "sealed", OPTION);
    const char *problem = find_logins(h, logins);
    if (problem)
        return hutch_missing(h, OPTION, "%s", problem);
    h->data = logins;
    for (size_t i = 0; i < logins->count; i++)
        plan_login(h, logins, &logins->items[i]);
    if (getenv("DOCKER_CONFIG"))
        hutch_setenv(h, "DOCKER_CONFIG", NULL, 0);
    hutch_tmpfs(h, hutch_path(h, "~/.docker"));
    return give_config(h, logins);
}

static const char *take_reply(hutch *h, struct login *login, const struct json *reply)
{
    const char *user = json_string(json_get(reply, "Username")), *secret = filled(reply, "Secret");
    if (!user || !secret)
        return hutch_format(h, "%s printed none", login->renewal.program.argv[0]);
    if (login->placeholder)
        login->entry =
            login_entry(h, text_equal(user, "<token>") ? user : "hutch", login->placeholder);
    else
        login->entry = login_entry(h, user, secret);
    login->renewal.expires = login->lasts ? time(NULL) + login->lasts : 0;
    return NULL;
}

static const char *take_renewed(hutch *h, struct renewal *renewal)
{
    auto_arena struct arena scratch = {0};
    const struct logins *logins = h->data;
    const char *problem = take_reply(h, renewal->data, dotted_parse(&scratch, renewal->output));
    int result = problem ? 0 : refill(logins->file, config_text(&scratch, logins));
    return result < 0 ? hutch_format(h, "write " CONFIG ": %s", strerror(-result)) : problem;
}

static const char *ask_helper(hutch *h, struct login *login)
{
    struct json *reply = NULL;
    const char *problem = hutch_fetch_login(h, login->renewal.program, &reply);
    if (login->placeholder)
        seal_offer(h, login->renewal.name, reply);
    return problem ? problem : take_reply(h, login, reply);
}

/* One stale login among several is usual, and must not cost the others. */
static int32_t prepare(hutch *h)
{
    struct logins *logins = h->data;
    if (!logins)
        return 0;
    bool any = false;
    for (size_t i = 0; i < logins->count; i++) {
        struct login *login = &logins->items[i];
        const char *problem = login->helper ? ask_helper(h, login) : NULL;
        if (problem)
            hutch_say(h, HUTCH_WARNING, "--" OPTION ": no login for %s: %s", login->rule, problem);
        any |= !problem;
    }
    return any ? give_config(h, logins)
               : hutch_missing(h, OPTION, "no helper gave a login; run `docker login`");
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    (void)json;
    struct logins *logins = h->data;
    if (!logins || !logins->renewed || !text_equal(type, "started") ||
        (logins->file = refill_open(h, hutch_path(h, CONFIG))) < 0)
        return 0;
    for (size_t i = 0; i < logins->count; i++) {
        logins->items[i].renewal.take = take_renewed;
        renewal_start(h, &logins->items[i].renewal);
    }
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .event = event)
