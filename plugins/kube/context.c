#include "context.h"

#include "common/dotted.h"
#include "common/yaml/yaml_tree.h"
#include "helpers/base64.h"

struct source {
    const char *folder;
    const struct json *root;
};

struct sources {
    struct source *items;
    size_t count;
};

const char *field(const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    return value && value->type != JSON_NULL && value->text && *value->text ? value->text : NULL;
}

bool field_true(const struct json *object, const char *key)
{
    const char *text = field(object, key);
    return text && (!strcasecmp(text, "true") || !strcasecmp(text, "yes") ||
                    !strcasecmp(text, "on") || !strcasecmp(text, "y"));
}

/* A new object with these members of another. Scalars become strings. */
static struct json *pick(hutch *h, const struct json *from, const char *const *keys)
{
    struct json *object = dotted_object(hutch_arena(h));
    for (; *keys; keys++) {
        const struct json *value = json_get(from, *keys);
        if (json_first(value))
            dotted_put(hutch_arena(h), object, *keys, value);
        dotted_set(hutch_arena(h), object, *keys, field(from, *keys));
    }
    return object;
}

static const char *read_sources(hutch *h, const char *list, struct sources *sources)
{
    struct arena *arena = hutch_arena(h);
    struct strings paths = text_split(arena, list, ":");
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = hutch_path(h, paths.items[i]), *text = NULL;
        const char *problem = hutch_read_settings(h, path, &text);
        if (problem)
            return problem;
        struct json_error error = {0};
        const struct json *root = text ? yaml_tree(arena, text, strlen(text), &error) : NULL;
        if (error.message)
            return hutch_format(h, "%s:%u:%u: %s", path, error.place.line, error.place.column,
                                error.message);
        *ARENA_PUSH(arena, sources->items, sources->count) =
            (struct source){path_parent(arena, path), root};
    }
    return NULL;
}

static const struct json *named(const struct json *list, const char *name, const char *kind)
{
    JSON_EACH (item, list)
        if (text_equal(field(item, "name"), name))
            return json_get(item, kind);
    return NULL;
}

/* The first file that has the name gives the whole entry. `kind` is cluster, user or context. */
static struct source find(hutch *h, const struct sources *sources, const char *kind,
                          const char *name)
{
    const char *list = hutch_format(h, "%ss", kind);
    for (size_t i = 0; i < sources->count; i++) {
        const struct json *entry = named(json_get(sources->items[i].root, list), name, kind);
        if (entry)
            return (struct source){sources->items[i].folder, entry};
    }
    return (struct source){0};
}

/* Reads the file that a member names, relative to its kubeconfig. Without one, `text` is NULL. */
static const char *read_named(hutch *h, struct source entry, const char *key, const char **text)
{
    const char *name = field(entry.root, key);
    if (!name)
        return NULL;
    const char *path = *name == '/' ? name : path_join(hutch_arena(h), entry.folder, name);
    const char *problem = hutch_read_settings(h, path, text);
    return problem || *text ? problem : hutch_format(h, "the %s %s does not exist", key, path);
}

static const char *inline_file(hutch *h, struct source entry, const char *key, struct json *into)
{
    const char *data_key = hutch_format(h, "%s-data", key), *text = NULL;
    const char *data = field(entry.root, data_key);
    const char *problem = data ? NULL : read_named(h, entry, key, &text);
    dotted_set(hutch_arena(h), into, data_key,
               text ? base64_encode(hutch_arena(h), text, strlen(text)) : data);
    return problem;
}

static const char *take_cluster(hutch *h, struct source entry, struct context *context)
{
    if (!field(entry.root, "server"))
        return hutch_format(h, "the context \"%s\" has no cluster with a server", context->name);
    context->cluster = pick(h, entry.root, LIST("server", "tls-server-name", "proxy-url"));
    static const char *const switches[] = {"insecure-skip-tls-verify", "disable-compression"};
    for (size_t i = 0; i < COUNT(switches); i++)
        if (field_true(entry.root, switches[i]))
            dotted_put(hutch_arena(h), context->cluster, switches[i],
                       &(struct json){.type = JSON_BOOLEAN, .text = "true"});
    context->exec_config =
        named(json_get(entry.root, "extensions"), "client.authentication.k8s.io/exec", "extension");
    return inline_file(h, entry, "certificate-authority", context->cluster);
}

/* An auth-provider's refresh token stays outside: using it there may spend the host's copy. */
static const char *take_token(hutch *h, struct source entry, struct json *user)
{
    const struct json *provider = json_get(json_get(entry.root, "auth-provider"), "config");
    dotted_set(hutch_arena(h), user, "token", field(provider, "access-token"));
    dotted_set(hutch_arena(h), user, "token", field(provider, "id-token"));
    const char *text = NULL, *problem = read_named(h, entry, "tokenFile", &text);
    dotted_set(hutch_arena(h), user, "token", text ? text_trim(hutch_arena(h), text) : NULL);
    return problem;
}

static const char *take_user(hutch *h, struct source entry, struct context *context)
{
    if (context->user_name && !entry.root)
        return hutch_format(h, "the user \"%s\" of the context \"%s\" is not defined",
                            context->user_name, context->name);
    context->user =
        pick(h, entry.root,
             LIST("token", "username", "password", "as", "as-uid", "as-groups", "as-user-extra"));
    if (json_first(json_get(entry.root, "exec")))
        context->exec = json_get(entry.root, "exec");
    context->exec_folder = entry.folder;
    const char *problem = inline_file(h, entry, "client-certificate", context->user);
    if (!problem)
        problem = inline_file(h, entry, "client-key", context->user);
    return problem ? problem : take_token(h, entry, context->user);
}

const char *context_load(hutch *h, const char *wanted, struct context *context)
{
    const char *list = hutch_getenv("KUBECONFIG") ? hutch_getenv("KUBECONFIG") : "~/.kube/config";
    struct sources sources = {0};
    const char *problem = read_sources(h, list, &sources);
    if (problem)
        return problem;
    for (size_t i = 0; i < sources.count && !wanted; i++)
        wanted = field(sources.items[i].root, "current-context");
    if (!wanted)
        return hutch_format(h, "no current context in %s; name one with --kube=CONTEXT", list);
    const struct json *entry = find(h, &sources, "context", wanted).root;
    if (!entry)
        return hutch_format(h, "no context \"%s\" in %s; see `kubectl config get-contexts`", wanted,
                            list);
    context->name = wanted;
    context->context = pick(h, entry, LIST("cluster", "user", "namespace"));
    context->cluster_name = field(entry, "cluster");
    context->user_name = field(entry, "user");
    problem = take_cluster(h, find(h, &sources, "cluster", context->cluster_name), context);
    return problem ? problem : take_user(h, find(h, &sources, "user", context->user_name), context);
}

static void write_entry(struct buffer *out, const char *kind, const char *name,
                        const struct json *entry)
{
    buffer_printf(out, "%ss:\n- name: ", kind);
    buffer_add_json(out, name);
    buffer_printf(out, "\n  %s: ", kind);
    json_write(out, entry, 0);
    buffer_add_text(out, "\n");
}

void context_write(const struct context *context, struct buffer *out)
{
    buffer_add_text(out, "apiVersion: v1\nkind: Config\ncurrent-context: ");
    buffer_add_json(out, context->name);
    buffer_add_text(out, "\n");
    write_entry(out, "context", context->name, context->context);
    write_entry(out, "cluster", context->cluster_name, context->cluster);
    if (context->user_name)
        write_entry(out, "user", context->user_name, context->user);
}
