#include "hosts.h"

#include "common/yaml/yaml_tree.h"

const char *hosts_path(hutch *h)
{
    const char *folder = hutch_env_path(h, "GH_CONFIG_DIR", NULL);
    if (!folder)
        folder = hutch_format(h, "%s/gh", hutch_env_path(h, "XDG_CONFIG_HOME", "~/.config"));
    return hutch_format(h, "%s/hosts.yml", folder);
}

static const char *text_of(const struct json *object, const char *key)
{
    const char *text = json_string(json_get(object, key));
    return text && *text ? text : NULL;
}

static const char *find_token(const struct json *hosts, const char *host)
{
    JSON_EACH (entry, hosts) {
        if (!entry->key || strcasecmp(entry->key, host) != 0)
            continue;
        const char *token = text_of(entry, "oauth_token"), *user = text_of(entry, "user");
        return token || !user ? token
                              : text_of(json_get(json_get(entry, "users"), user), "oauth_token");
    }
    return NULL;
}

int32_t hosts_token(hutch *h, const char *host, const char **token)
{
    enum { FILE_MAX = 64 * 1024 };
    const char *path = hosts_path(h);
    char *text = NULL;
    size_t size = 0;
    int32_t result = file_read(hutch_arena(h), path, 0, FILE_MAX, &text, &size);
    if (result == -ENOENT || result == -ENOTDIR)
        return 0;
    if (result < 0)
        return hutch_fail(h, "--github: read %s: %s", path, strerror(-result));
    struct json_error error = {0};
    const struct json *hosts = yaml_tree(hutch_arena(h), text, size, &error);
    if (!hosts)
        return hutch_fail(h, "--github: %s:%u: %s; mend it, or set GH_TOKEN", path,
                          error.place.line, error.message);
    *token = find_token(hosts, host);
    return 0;
}
