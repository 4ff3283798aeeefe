#include "remotes.h"

static bool parse_authority(struct arena *arena, const char *start, size_t size,
                            struct endpoint *host)
{
    const char *at = memrchr(start, '@', size), *name = at ? at + 1 : start;
    return endpoint_parse(arena, arena_copy(arena, name, start + size - name), host);
}

bool remote_parse(struct arena *arena, const char *url, struct endpoint *host)
{
    for (const char *const *scheme = LIST("ssh://", "git+ssh://", "ssh+git://"); *scheme;
         scheme++) {
        const char *rest = text_after(url, *scheme);
        if (rest)
            return parse_authority(arena, rest, strcspn(rest, "/"), host);
    }
    size_t size = strcspn(url, ":/[");
    if (url[size] == '[') {
        size += strcspn(url + size, "]/");
        size += url[size] == ']';
    }
    /* SCHEME://... and HELPER::... are other transports. */
    if (url[size] != ':' || text_after(url + size, "://") || text_after(url + size, "::"))
        return false;
    return parse_authority(arena, url, size, host);
}

/* The longest prefix wins. NULL if none matches. */
static const char *rewrite(struct arena *arena, const struct git_config *config, const char *rule,
                           const char *url)
{
    const char *base = NULL, *rest = NULL;
    for (size_t i = 0; i < config->count; i++) {
        const struct git_setting *setting = &config->items[i];
        if (!text_equal(setting->section, "url") || !text_equal(setting->name, rule) ||
            !setting->subsection || !setting->value)
            continue;
        const char *after = text_after(url, setting->value);
        if (after && (!rest || after > rest)) {
            base = setting->subsection;
            rest = after;
        }
    }
    return base ? arena_printf(arena, "%s%s", base, rest) : NULL;
}

static void add(struct arena *arena, struct remotes *remotes, const char *url)
{
    struct endpoint host;
    if (!url || !remote_parse(arena, url, &host))
        return;
    for (size_t i = 0; i < remotes->count; i++)
        if (text_equal(remotes->hosts[i].host, host.host) && remotes->hosts[i].port == host.port)
            return;
    if (remotes->count == REMOTE_HOSTS_MAX)
        remotes->cut = true;
    else
        remotes->hosts[remotes->count++] = host;
}

struct remotes remotes_find(struct arena *arena, const struct git_config *config)
{
    struct remotes remotes = {0};
    for (size_t i = 0, urls = 0; i < config->count && !remotes.cut; i++) {
        const struct git_setting *setting = &config->items[i];
        if (!text_equal(setting->section, "remote") || !setting->subsection || !setting->value ||
            !list_has(LIST("url", "pushurl"), setting->name))
            continue;
        const char *url = rewrite(arena, config, "insteadof", setting->value);
        add(arena, &remotes, url ? url : setting->value);
        if (text_equal(setting->name, "url"))
            add(arena, &remotes, rewrite(arena, config, "pushinsteadof", setting->value));
        remotes.cut |= ++urls > REMOTE_URLS_MAX;
    }
    return remotes;
}
