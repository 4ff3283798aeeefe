#include "mirrors.h"

#include "installations.h"
#include "logins.h"
#include "route.h"
#include "settings.h"

struct sieve {
    hutch *h;
    const struct table *table;
    const struct json *entry;
    struct strings placeholders;
    const char *store;
    bool replaced; /* a mirror takes the place of the usual registry */
};

void mirrors_allow(hutch *h, const char *rule, uint32_t flags)
{
    hutch_allow_host(h, rule, flags | HUTCH_DEFAULT | HUTCH_OPTIONAL);
}

static void allow_rules(hutch *h, const struct scrub *scrub)
{
    for (size_t i = 0; i < scrub->rules.count; i++)
        mirrors_allow(h, scrub->rules.items[i], HUTCH_PRIVATE | HUTCH_EXACT);
}

void mirrors_allow_url(hutch *h, const char *url)
{
    struct scrub scrub = {0};
    if (settings_scrub(hutch_arena(h), url, &scrub))
        allow_rules(h, &scrub);
}

/* conda's channels carry a token as "/t/TOKEN". */
static const char *without_path_tokens(const struct sieve *sieve, const char *value)
{
    const char *mark = json_string(json_get(sieve->entry, "token-after"));
    for (const char *at; mark && *mark && (at = strstr(value, mark));) {
        const char *token = at + strlen(mark);
        value = hutch_format(sieve->h, "%.*s%s", (int)(at - value), value,
                             token + strcspn(token, "/, "));
    }
    return value;
}

/* A mirror may be a folder. */
static void show_folders(const struct sieve *sieve, const char *name, const char *value)
{
    hutch *h = sieve->h;
    bool plain = table_matches(sieve->entry, "folders", name);
    if (!plain && !strstr(value, "file://"))
        return;
    struct strings words = text_split(hutch_arena(h), value, ",| ");
    strings_add(hutch_arena(h), &words, value);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *url = strstr(word, "file://");
        const char *path = url ? url + strlen("file://") : plain ? word : "";
        if (*path == '/' || text_after(path, "~/"))
            installations_show_data(h, sieve->table, hutch_path(h, path));
    }
}

/* Allows the hosts in a setting or a variable, and returns the value for inside; or NULL. */
static const char *admit(struct sieve *sieve, const char *name, const char *value)
{
    hutch *h = sieve->h;
    struct scrub scrub = {.login = logins_are_sealed(h) ? logins_seal_url : NULL, .data = h};
    const char *clean = settings_scrub(hutch_arena(h), without_path_tokens(sieve, value), &scrub);
    if (!text_equal(value, "false") && table_matches(sieve->entry, "replaced-by", name))
        sieve->replaced = true;
    if (!clean) {
        hutch_say(h, HUTCH_NOTE, "%s: %s is left out, as its URL is not valid; correct it",
                  sieve->entry->key, name);
        return NULL;
    }
    if (!text_equal(clean, value))
        hutch_say(h, HUTCH_DETAIL, "%s: %s comes without its credentials", sieve->entry->key, name);
    allow_rules(h, &scrub);
    show_folders(sieve, name, clean);
    return clean;
}

/* Under --seal the tool must trust the run's own authority, and hutch checks the mirror. */
static bool show_certificates(hutch *h, struct json *value)
{
    const char *home = hutch_fact(h, "home");
    value->text = path_expand(hutch_arena(h), value->text, home, home);
    bool sealed = logins_are_sealed(h);
    if (!sealed && path_within(value->text, "/etc/ssl") &&
        hutch_access(h, value->text) == HUTCH_READABLE)
        return true;
    struct route route;
    if (route_follow(h, value->text, &route) < 0 || !S_ISREG(route.status.st_mode))
        return false;
    if (sealed)
        hutch_share(h, "authorities", route.real);
    return !sealed && route_show_followed(h, &route);
}

static bool judge(const char *path, struct json *value, void *data)
{
    struct sieve *sieve = data;
    value->spelling = NULL;
    if (table_matches(json_get(sieve->entry, "store"), "setting", path))
        sieve->store = value->text;
    if (sieve->placeholders.count > 0 && (list_has(sieve->placeholders.items, value->text) ||
                                          table_matches(sieve->entry, "with-logins", path)))
        return true;
    if (table_matches(sieve->entry, "certificates", path))
        return show_certificates(sieve->h, value);
    return table_matches(sieve->entry, "keep", path) &&
           (value->text = admit(sieve, path, value->text));
}

static void allow_listed(hutch *h, const struct json *entry, const char *key)
{
    for (const char *const *host = table_list(h, entry, key); *host; host++)
        mirrors_allow(h, *host, HUTCH_EXACT);
}

const char *mirrors_plan(hutch *h, const struct table *table, const struct toolchain *toolchain,
                         struct json *settings)
{
    struct sieve sieve = {h, table, toolchain->entry};
    if (logins_are_sealed(h))
        sieve.placeholders = logins_seal(h, sieve.entry, settings);
    settings_filter(settings, judge, &sieve);
    for (const char *const *name = table_list(h, sieve.entry, "variables"); *name; name++) {
        const char *value = hutch_getenv(*name);
        if (value && (value = admit(&sieve, *name, value)))
            hutch_setenv(h, *name, value, 0);
    }
    if (!sieve.replaced)
        allow_listed(h, sieve.entry, "registry");
    allow_listed(h, sieve.entry, "hosts");
    return sieve.store;
}
